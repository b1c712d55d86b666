"""What the kinds that learn from tables share."""
