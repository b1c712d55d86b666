"""From cells to typed columns, by one set of rules for every format."""
