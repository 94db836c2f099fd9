# The job `gate` for a service in another language. The task starts the pull request's own service,
# since a shared staging server would measure other code:
#
#   http_system("http://127.0.0.1:8000/answer", start=["node", "server.js"], sources=["*.js"])
#
# Give the job `refresh` of evals.yml the same steps. A Python service needs only evals.yml.
name: service evals

on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - run: npm ci
      - uses: your-org/evaltasks@v0.2.0
