"""A classified plan: its rows, offers, suggestions and history, and the judgement of a new plan."""
