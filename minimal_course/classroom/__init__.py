"""Grading other people's work: find each answer, run it within limits, and write up the marks."""
