"""Scores that change over time, after Coulom, "Whole-History Rating", 2008."""
