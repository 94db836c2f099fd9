"""Holding every scorer against people's labels."""
