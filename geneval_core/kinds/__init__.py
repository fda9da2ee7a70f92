"""The kinds of data. Each turns its samples into laws, behind the interface of `base`."""
