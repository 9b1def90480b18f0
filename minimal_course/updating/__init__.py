"""Taking a newer course: where it comes from, what to change, and changing it without losing anything."""
