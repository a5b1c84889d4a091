"""`collect`: a study whose judge is a Python function."""
