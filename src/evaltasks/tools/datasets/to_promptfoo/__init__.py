"""A task as a promptfoo project."""
