"""Finds the roots of a repository, and the workspaces and variable files with which each is planned."""
