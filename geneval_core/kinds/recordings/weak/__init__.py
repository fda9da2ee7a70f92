"""A sparse differential equation in weak form (weak SINDy)."""
