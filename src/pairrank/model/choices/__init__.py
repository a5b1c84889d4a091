"""The Plackett-Luce model: ballots as series of choices, and their likelihood."""
