"""Offers, patches and proofs that answer for every root that they reach."""
