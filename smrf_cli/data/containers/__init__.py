"""What the learners are given: tables, graphs, targets and hierarchies."""
