"""Rows that could join a golden set: a model's drafts, and the monitor's candidates."""
