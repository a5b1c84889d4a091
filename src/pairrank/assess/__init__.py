"""How far a ranking can be trusted: intervals, judges, camps, and methods compared on held-out votes."""
