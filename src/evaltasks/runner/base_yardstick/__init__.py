"""Measuring a change's system with the base's rows and scorers."""
