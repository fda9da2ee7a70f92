"""Scripts that measure the product. Each prints its table."""
