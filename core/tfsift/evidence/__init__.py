"""What a value depends on, where it is set, and whether any of that has changed."""
