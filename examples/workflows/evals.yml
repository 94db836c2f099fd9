# Copy to .github/workflows/, name your copy of evaltasks in both `uses` lines, and make `gate` a
# required check. Add no `paths` and no `if` to that job: GitHub counts a skipped job as passed.
name: evals

on:
  pull_request:
    # An override is a label and a line in the description, so those start a run too.
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:
  push:
    branches-ignore: [eval-baselines, "gh-readonly-queue/**"]
  workflow_dispatch:
    inputs:
      override:
        description: Why a regression that is already on the default branch is accepted
        required: false

permissions:
  contents: read

env:
  # The keys of your models. Forks and Dependabot get none. They pass where the baseline holds all
  # that they need, and what they would have to ask a model is an error.
  OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

jobs:
  gate:
    # A push has another name, so that its smoke run cannot stand in for the required check.
    name: ${{ (github.event_name == 'pull_request' || github.event_name == 'merge_group') && 'gate' || 'smoke' }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pull-requests: write
    concurrency:
      group: ${{ github.workflow }}-${{ github.ref }}
      cancel-in-progress: ${{ github.event_name == 'pull_request' }}
    env:
      FULL: >-
        ${{ github.event_name == 'merge_group'
        || github.base_ref == github.event.repository.default_branch
        || contains(github.event.pull_request.labels.*.name, 'eval-full') }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      # The default branch itself is measured by `refresh`, and has no baseline until that ends.
      - if: github.ref_name != github.event.repository.default_branch
        uses: your-org/evaltasks@v0.2.0
        with:
          install: .
          args: >-
            ${{ env.FULL == 'true' && '--tier full' || '--tier smoke --rules-only' }}
            --html ${{ runner.temp }}/evals.html
      # The page is masked. Never upload logs/, which holds whatever the system said.
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: eval-report
          path: ${{ runner.temp }}/evals.html
          overwrite: true

  refresh:
    # No concurrency group: GitHub would drop waiting runs, and two at once lose nothing.
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write
      issues: read
      pull-requests: read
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
          override: ${{ inputs.override }}
