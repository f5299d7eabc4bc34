"""Keys for a shifted list: `count` becomes `for_each`, and each item that stays keeps its object."""
