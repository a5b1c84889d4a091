"""Crowdranking: a ranking for each judge and one for the group, by trace-norm matrix completion."""
