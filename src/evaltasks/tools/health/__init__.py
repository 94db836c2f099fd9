"""Whether the eval itself still works."""
