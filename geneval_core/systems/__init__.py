"""Declared equations, and their integrator."""
