"""People's labels: making them, and holding scorers against them."""
