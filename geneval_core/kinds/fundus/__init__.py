"""Radial laws of fundus photographs."""
