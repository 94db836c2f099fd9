# The job `gate`, with the rows spread over four machines. Each gets a quarter of the budget.
# Logs are not masked, so they travel encrypted. Put a long random text in the secret EVAL_LOG_KEY,
# and in Dependabot's secret of that name.
name: sharded evals

on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - uses: your-org/evaltasks@v0.2.0
        with:
          install: .
          args: --shard ${{ matrix.shard }}/${{ strategy.job-total }}
      - name: Encrypt the logs
        if: always()
        shell: bash
        env:
          EVAL_LOG_KEY: ${{ secrets.EVAL_LOG_KEY }}
          SHARD: ${{ matrix.shard }}
        run: |
          : "${EVAL_LOG_KEY:?set this secret}"
          tar -c logs |
            openssl aes-256-cbc -pbkdf2 -pass env:EVAL_LOG_KEY -out "$RUNNER_TEMP/$SHARD.enc"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: eval-logs-${{ matrix.shard }}
          path: ${{ runner.temp }}/*.enc
          retention-days: 1
          overwrite: true

  gate:
    needs: shard
    # Without this, a failed shard would skip the job, which GitHub counts as passed.
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - uses: actions/download-artifact@v5
        with:
          pattern: eval-logs-*
          merge-multiple: true
          path: ${{ runner.temp }}
      - name: Decrypt the logs
        shell: bash
        env:
          EVAL_LOG_KEY: ${{ secrets.EVAL_LOG_KEY }}
        run: |
          for file in "$RUNNER_TEMP"/*.enc; do
            openssl aes-256-cbc -d -pbkdf2 -pass env:EVAL_LOG_KEY -in "$file" | tar -x
          done
      - uses: your-org/evaltasks@v0.2.0
        with:
          install: .
          args: --join
