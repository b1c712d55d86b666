"""What the kinds that learn from graphs share."""
