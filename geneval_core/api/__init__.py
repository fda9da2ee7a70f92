"""The functions of the Python API, which the package's root exports."""
