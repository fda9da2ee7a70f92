"""Simulated scenarios and faults."""
