"""Questions to the user, kept apart from the changes that follow."""
