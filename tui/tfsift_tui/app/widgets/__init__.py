"""What draws the views, and takes clicks and text."""
