"""`evaltasks dataset draft`: a model writes rows from documents, for a person to review."""
