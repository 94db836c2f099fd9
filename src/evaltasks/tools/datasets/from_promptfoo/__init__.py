"""A promptfoo project as a golden set, prompt files and a task. None of its scripts is run."""
