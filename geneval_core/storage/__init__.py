"""Bounds, results and monitor states on disk."""
