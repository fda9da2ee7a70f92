"""How good is a model on a target? Measured from a few labels, drawn with known probabilities."""
