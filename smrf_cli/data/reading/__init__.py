"""From sheets and the keys of a spec to labelled tables and graphs."""
