"""Adopt: the live value, written where the configured one is set."""
