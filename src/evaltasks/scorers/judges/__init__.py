"""Scorers that ask a model, and pay only for what changed."""
