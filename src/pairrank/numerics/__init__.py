"""Linear algebra and optimisation on graphs, with no knowledge of votes."""
