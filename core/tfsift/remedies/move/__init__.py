"""Move: `moved` blocks for a destroy and a create that are one object."""
