"""Collecting votes: a study's record, the choice of pairs, and the pages for the judges and the chair."""
