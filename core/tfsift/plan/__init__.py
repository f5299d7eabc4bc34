"""Reads a plan, and splits each change into differences."""
