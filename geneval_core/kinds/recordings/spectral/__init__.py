"""A spectrum, for signals that no differential equation describes."""
