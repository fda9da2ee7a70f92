"""A network of time gives the slopes, and ridge regression the equation."""
