"""Laws of recordings in which some states are not measured."""
