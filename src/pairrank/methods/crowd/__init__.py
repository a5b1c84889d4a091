"""Crowdranking: a ranking for each judge and one for the group, by trace-norm matrix completion."""

from pairrank.methods.crowd.method import CrowdRank
from pairrank.methods.crowd.result import CrowdRanking

__all__ = ["CrowdRank", "CrowdRanking"]
