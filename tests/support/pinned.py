"""Compares a result with the JSON that an earlier release gave."""

import pytest


def assert_holds(found, pinned, where="result"):
    """Later versions may add keys."""
    if isinstance(pinned, dict):
        for key, value in pinned.items():
            assert_holds(found[key], value, f"{where}.{key}")
    elif isinstance(pinned, list):
        assert len(found) == len(pinned), where
        for index, value in enumerate(pinned):
            assert_holds(found[index], value, f"{where}[{index}]")
    else:
        assert found == (pytest.approx(pinned) if isinstance(pinned, float) else pinned), where
