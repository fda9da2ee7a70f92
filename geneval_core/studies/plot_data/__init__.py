"""A finished check, made ready to draw."""
