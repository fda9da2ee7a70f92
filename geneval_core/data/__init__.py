"""Files to domains: reading, column roles, splits and input errors."""
