"""The ground floor: plumbing that the folders above share. None of it is public."""
