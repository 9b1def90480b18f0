"""Scripts that stand in for the model in one chapter each: `file_qa` in 6, and `researcher` in 12."""
