"""Generates repositories with a known truth, and holds tfsift to it. See docs/testing.md."""
