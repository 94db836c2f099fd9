"""`evaltasks init`: a starter project that runs as it stands."""
