"""Finding personal data and secrets in text, and masking them. It imports nothing of ours."""
