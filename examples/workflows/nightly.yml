# Once a night, every request is asked anew, which finds a model that changed under its name.
# An expensive judge fits here too, as an entry of its own in evaltasks.yaml:
#
#   tasks:
#     nightly: {file: tasks/policy_qa.py, grader: PROVIDER/MODEL, on_request: true}
name: nightly evals

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      override:
        description: Why a regression is accepted
        required: false

permissions:
  contents: write
  issues: read
  pull-requests: read

env:
  OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

jobs:
  nightly:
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
          mode: refresh
          # tasks: nightly
          args: --fresh
          override: ${{ inputs.override }}
