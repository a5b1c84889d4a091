"""The order that overrules the fewest votes."""
