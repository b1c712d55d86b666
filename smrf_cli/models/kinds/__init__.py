"""One module for each kind of model: its settings, how it is learned, and what it then holds."""
