"""SerialRank, for votes and for arrays of benchmark results."""
