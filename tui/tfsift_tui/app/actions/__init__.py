"""What keys do: each action asks the user any questions, calls the Session, and shows the result."""
