"""Finding the terms that a template lacks."""
