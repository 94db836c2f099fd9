# The holdout, held against the last release on the rows that the two share. Let the job that
# publishes need this one. Its logs hold the holdout's text, so they are not uploaded.
name: release evals

on:
  push:
    tags: ["v*"]
  workflow_dispatch:
    inputs:
      override:
        description: Why a regression is accepted
        required: false

permissions:
  contents: write

env:
  OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

jobs:
  holdout:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - uses: your-org/evaltasks@v0.2.0
        with:
          install: .
          mode: release
          args: --fresh
          override: ${{ inputs.override }}
