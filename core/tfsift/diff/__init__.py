"""One masked tree of what a plan does to a value, and the lines that show it."""
