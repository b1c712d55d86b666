"""From the bytes of a file, or a frame in memory, to a `Sheet` of named cells."""
