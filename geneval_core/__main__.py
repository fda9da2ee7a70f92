"""`python -m geneval_core` is the `geneval` command."""

from geneval_core.cli.app import main

main()
