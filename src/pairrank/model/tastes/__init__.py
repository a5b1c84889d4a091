"""Each judge's own scores: a consensus, patterns that judges share, and a taste of their own."""
