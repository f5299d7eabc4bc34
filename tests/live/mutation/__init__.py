"""Real edits hidden among live noise: the kinds of noise, the places of a value, and the judge of an edit."""
