"""Baselines: their files, history and branch, and putting runs beside them."""
