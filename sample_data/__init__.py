"""Worked examples. README.md beside this file credits each."""
