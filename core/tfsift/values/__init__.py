"""Compares values, pairs the members of lists, and reads documents held in strings."""
