"""The commands, each a function that returns the exit code. cli.py lists them."""
