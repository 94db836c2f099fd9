"""The few calls that we make to GitHub's REST API, with the job's own token."""

import json
import os
from collections.abc import Iterator
from typing import Any

from evaltasks.common.errors import UserError
from evaltasks.common.http import RequestFailed, request_and_wait
from evaltasks.common.wording import one_line
from evaltasks.privacy.masking import mask_error

PAGE = 100
MAX_PAGES = 100


def setting(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise UserError(f"--ci github needs {name}, which a job of GitHub Actions has")
    return value


def listed(path: str) -> Iterator[dict[str, Any]]:
    """Pages are counted here, so that the token never follows a link to another host."""
    for page in range(1, MAX_PAGES + 1):
        items = call("GET", f"{path}?per_page={PAGE}&page={page}")
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise UserError(f"GitHub failed GET {path}: the reply is not a list")
        yield from items
        if len(items) < PAGE:
            return
    raise UserError(f"GitHub failed GET {path}: more than {MAX_PAGES} pages")


def call(method: str, path: str, body: object = None) -> Any:
    """`path` starts at the repository."""
    url = f"{setting('GITHUB_API_URL')}/repos/{setting('GITHUB_REPOSITORY')}/{path}"
    headers = {
        "Authorization": f"Bearer {setting('GITHUB_TOKEN')}",
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    try:
        status, text = request_and_wait(method, url, 20, body, headers)
        if 200 <= status < 300:
            return json.loads(text)
        cause = f"{status} {text}"
    except (RequestFailed, ValueError) as error:
        cause = f"{type(error).__name__}: {error}"
    request = f"{method} {path.partition('?')[0]}"
    raise UserError(f"GitHub failed {request}: {one_line(mask_error(cause), 200)}")
