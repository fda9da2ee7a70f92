"""Results in words, figures and pages."""
