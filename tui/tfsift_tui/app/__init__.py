"""The Textual app. It draws the Session's state, and turns keys into its calls."""
