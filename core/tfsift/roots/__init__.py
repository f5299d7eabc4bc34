"""Offers, patches and proofs over a set of root modules. One root is a set of one."""
