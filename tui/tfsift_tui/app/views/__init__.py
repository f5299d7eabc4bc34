"""Lines of styled text, as pure functions of the Session. Nothing here knows Textual."""
