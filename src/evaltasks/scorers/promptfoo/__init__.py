"""promptfoo's rule assertions, with the results that promptfoo gives."""
