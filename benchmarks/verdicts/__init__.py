"""How often a changed target passes, and a healthy one does not."""
