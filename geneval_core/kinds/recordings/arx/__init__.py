"""An ARX model: each state predicted from the last few rows."""
