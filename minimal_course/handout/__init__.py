"""Copies of the course: what goes into one, what is kept out, and how it is written to a folder."""
