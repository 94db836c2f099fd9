# For .gitlab-ci.yml. Set two CI/CD variables: EVALTASKS_SOURCE, the git+https address of your copy
# of evaltasks, and PUSH_TOKEN, a protected project access token with write_repository.
.evals:
  image: python:3.15
  variables:
    GIT_DEPTH: "0"
  before_script:
    - pip install --quiet uv
    - temp=$(mktemp -d) && uv venv --quiet "$temp/project" && source "$temp/project/bin/activate"
    # The project's own packages. Change these lines to how you install them.
    - if [ -f requirements.txt ]; then uv pip install --quiet -r requirements.txt; fi
    - |
      if [ -f uv.lock ]; then uv sync --quiet --frozen --active
      elif grep -qs '^\[project\]' pyproject.toml; then uv pip install --quiet -r pyproject.toml
      fi
    # evaltasks goes beside them if that changes none of them, and else apart.
    - uv pip list --quiet --format freeze --exclude evaltasks >"$temp/pins.txt"
    - |
      if ! uv pip install --quiet --constraint "$temp/pins.txt" "${EVALTASKS_SOURCE:?}"; then
        export UV_TOOL_DIR="$temp/tools" UV_TOOL_BIN_DIR="$temp/project/bin"
        uv tool install --quiet --python '>=3.15' "$EVALTASKS_SOURCE"
        export EVALTASKS_PYTHON="$temp/project/bin/python"
      fi
    - git fetch --quiet origin '+refs/heads/*:refs/remotes/origin/*'

gate:
  extends: .evals
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - >-
      evaltasks run --ci gitlab --base "origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
      --junit evals.xml --html evals.html
  artifacts:
    when: always
    # The page is masked. Never upload logs/, which holds whatever the system said.
    paths: [evals.html]
    reports:
      junit: evals.xml

refresh:
  extends: .evals
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - git remote set-url origin "https://evaltasks:$PUSH_TOKEN@$CI_SERVER_FQDN/$CI_PROJECT_PATH.git"
    - evaltasks run --base HEAD --for-baseline || true
    - evaltasks baseline --push --ci gitlab
