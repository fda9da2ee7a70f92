"""Where work runs, and what is kept so that none is done twice."""
