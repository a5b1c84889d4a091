"""Votes, ballots and benchmark results, as read-only arrays."""
