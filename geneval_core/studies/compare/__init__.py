"""Which way of training holds up in a new domain? Small heads, tested on held-out sources."""
