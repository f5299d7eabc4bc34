"""Finds who made a drift, in records that `workspace/who/` has fetched."""
