"""Bytes, frames and arrays as tables. Nothing here knows what a column means."""
