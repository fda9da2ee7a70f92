"""Laws to scores, a bound and a verdict. Arrays only, no files."""
