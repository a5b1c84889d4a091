"""Which columns mean what, and what in a table suggests that it would be misread."""
