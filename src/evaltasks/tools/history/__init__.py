"""`evaltasks history`: each metric over the merges."""
