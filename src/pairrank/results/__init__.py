"""What a method returns: the ranking, and the fitted model behind it."""
