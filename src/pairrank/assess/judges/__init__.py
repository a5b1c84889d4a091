"""Agreement, flags, reliability and camps."""
