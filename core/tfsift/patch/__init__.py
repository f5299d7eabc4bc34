"""Turns offers into edited files, and those into a diff."""
