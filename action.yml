name: evaltasks
description: Run a project's evals, and block the merge when they got worse.

inputs:
  mode:
    description: >-
      gate holds this commit against its base. refresh takes its baselines and pushes them to the
      branch eval-baselines. release does both with the holdout.
    default: gate
  tasks:
    description: Names from evaltasks.yaml, with spaces between. By default, all that it requires.
    default: ""
  args:
    description: More options of `evaltasks run`, with spaces between, such as --tier smoke.
    default: ""
  base:
    description: The branch to be held against, in the mode gate.
    default: ${{ github.base_ref || github.event.merge_group.base_ref || github.event.repository.default_branch }}
  override:
    description: Why a regression is accepted, in a run that has no pull request to say so.
    default: ""
  working-directory:
    description: The folder with evaltasks.yaml.
    default: .
  install:
    description: >-
      The folder of a Python project to install first, from its uv.lock, poetry.lock,
      requirements.txt or pyproject.toml. Leave it empty when an earlier step has installed it.
    default: ""

runs:
  using: composite
  steps:
    - uses: astral-sh/setup-uv@v6
      with:
        enable-cache: true

    - name: Install the project
      if: inputs.install != ''
      shell: bash
      working-directory: ${{ inputs.install }}
      run: |
        export VIRTUAL_ENV="$RUNNER_TEMP/project"
        uv venv --quiet --allow-existing "$VIRTUAL_ENV"
        dirname "$(uv python find "$VIRTUAL_ENV")" >>"$GITHUB_PATH"
        wanted=()
        if [ -f uv.lock ]; then
          uv sync --quiet --frozen --active
        elif [ -f poetry.lock ]; then
          uvx --quiet poetry install --no-interaction
        else
          if [ -f requirements.txt ]; then wanted+=(-r requirements.txt); fi
          if grep -Eqs '^\[(project|tool\.poetry)\]' pyproject.toml; then
            # Without src/, the code is imported from where it is, and need not build.
            if [ -d src ]; then wanted+=(-e .); else wanted+=(-r pyproject.toml); fi
          fi
          if [ ${#wanted[@]} -gt 0 ]; then uv pip install --quiet "${wanted[@]}"; fi
        fi

    # The gate must measure the libraries that production runs, so none of them may change.
    - name: Install evaltasks
      shell: bash
      working-directory: ${{ runner.temp }}
      run: |
        source="$GITHUB_ACTION_PATH"
        python=$(python -c 'import sys; print(sys.executable)')
        uv pip list --quiet --python "$python" --format freeze --exclude evaltasks >pins.txt
        uv pip install --quiet --python "$python" --constraint pins.txt "$source" && exit

        echo "::notice title=evaltasks::It does not fit beside the project's packages, so it gets an environment of its own. The system runs in the project's."
        export UV_TOOL_DIR="$RUNNER_TEMP/evaltasks" UV_TOOL_BIN_DIR="$RUNNER_TEMP/evaltasks-bin"
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 15))'; then
          uv tool install --quiet --python "$python" "$source"
          # Task files and scorers find the project's packages too, after our own.
          site=$("$(uv python find "$UV_TOOL_DIR/evaltasks")" -c 'import site; print(site.getsitepackages()[-1])')
          "$python" -I -c 'import sys; print(*sys.path, sep="\n")' >"$site/project.pth"
        else
          uv tool install --quiet --python '>=3.15' "$source"
        fi
        echo "$UV_TOOL_BIN_DIR" >>"$GITHUB_PATH"
        echo "EVALTASKS_PYTHON=$python" >>"$GITHUB_ENV"

    # Inputs come through the environment, so that none is ever read as shell code.
    - name: Run evaltasks
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ github.token }}
        EVAL_MODE: ${{ inputs.mode }}
        EVAL_TASKS: ${{ inputs.tasks }}
        EVAL_ARGS: ${{ inputs.args }}
        EVAL_BASE: ${{ inputs.base }}
        EVAL_OVERRIDE: ${{ inputs.override }}
      run: |
        read -ra tasks <<<"${EVAL_TASKS//$'\n'/ }"
        read -ra args <<<"${EVAL_ARGS//$'\n'/ }"
        run=(evaltasks run "${tasks[@]}" "${args[@]}" --ci github --override "$EVAL_OVERRIDE")
        push=(evaltasks baseline "${tasks[@]/#/--task=}" --push --ci github --reason "$EVAL_OVERRIDE")
        case "$EVAL_MODE" in
          gate)
            "${run[@]}" --base "origin/${EVAL_BASE#refs/heads/}"
            ;;
          refresh)
            # The second command decides: it also finds the overrides of earlier merges.
            "${run[@]}" --base HEAD --for-baseline || true
            "${push[@]}"
            ;;
          release)
            # It also records the use of the holdout, so it runs after a block too.
            "${run[@]}" --base HEAD --for-baseline --tier release || true
            "${push[@]}"
            ;;
          *)
            echo "::error::The mode should be gate, refresh or release."
            exit 2
            ;;
        esac
