# The gate's policy. This file's folder is the project root. Every key is optional.
tolerance: 0.02   # a drop past this blocks, when it is beyond noise
hard_limit: 0.10  # a drop past this blocks, when it is worth three rows or more
budget: {usd: 5}  # for one run

tasks:
  starter:
    file: tasks/starter.py
    # grader: ollama/qwen3:4b  # turns the judge on, here and in CI
    metrics:
      key_facts: {floor: 0.75}
