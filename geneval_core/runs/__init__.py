"""A study in a background process, and what it leaves on disk."""
