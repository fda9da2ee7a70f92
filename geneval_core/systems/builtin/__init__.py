"""The built-in systems, one TOML template each."""
