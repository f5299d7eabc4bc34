"""What keys do: each action asks the person what it must, calls the Session, and shows the result."""
