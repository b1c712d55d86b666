"""Finding the distinct numbers of a long array."""
