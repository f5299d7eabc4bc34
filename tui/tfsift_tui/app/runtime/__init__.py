"""Threads, the order of keys, and the terminal."""
