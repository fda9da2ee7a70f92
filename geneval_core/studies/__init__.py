"""The questions that users ask, each answered with a result object."""
