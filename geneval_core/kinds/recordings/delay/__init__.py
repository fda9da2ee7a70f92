"""A differential equation in delay coordinates, for too few measured states."""
