"""Domains to laws: one sparse equation a sample."""
