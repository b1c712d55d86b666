"""A quicker grower for the forests of long tables, which tries thresholds between bins of ranks."""
