"""The logo and the theme."""
