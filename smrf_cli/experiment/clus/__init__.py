"""From a Clus settings file and switches to the equivalent spec."""
