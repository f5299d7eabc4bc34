"""The remedies of `table.py`, each of which answers a mark with an offer or a refusal."""
