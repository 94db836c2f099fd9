"""The user's project on disk: its root, its policy file, its git repository and its sources."""
