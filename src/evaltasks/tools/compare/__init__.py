"""Choosing between prompts and models. The gate says what is worse; this says what to ship."""
