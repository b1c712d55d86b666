"""Tables, plots and HTML, made from stored results. Nothing here trains a model."""
