"""Studies of many domains: the matrix, the choice of sources, and a model's accuracy."""
