"""Bradley-Terry, the default method."""
