"""One module for each peer, imported only in that peer's environment.

Each has `DETECTORS`: by name, a function from the source's features to a function that says whether
a target's features raise an alarm.
"""
