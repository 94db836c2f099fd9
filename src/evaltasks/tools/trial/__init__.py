"""`evaltasks try`: a few rows, each beside the baseline's, and no verdict."""
