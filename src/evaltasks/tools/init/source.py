"""Where this copy of evaltasks came from, so that CI can install the same one.

It is not on PyPI, where its bare name could be anybody's package.
"""

import json
from dataclasses import dataclass
from importlib.metadata import distribution
from typing import Any
from urllib.parse import quote, urlsplit

UNKNOWN = "evaltasks @ git+https://fill-this-in.invalid/evaltasks.git"
THIS_MACHINE = (None, "localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Source:
    requirement: str
    lacking: str | None = None
    """Why CI cannot use it as it stands."""


def installed_source() -> Source:
    recorded = distribution("evaltasks").read_text("direct_url.json")
    return source_of(json.loads(recorded) if recorded else None)


def source_of(direct_url: dict[str, Any] | None) -> Source:
    """`direct_url` is what the installer recorded, as PEP 610 defines it."""
    if direct_url is None:
        return Source(UNKNOWN, "the installer did not record where evaltasks came from")
    parts = urlsplit(direct_url["url"])
    login, _, host = parts.netloc.rpartition("@")
    user = "git@" if login == "git" else ""
    # With these escaped, no shell, YAML or workflow expression reads anything into it.
    url = quote(f"{parts.scheme}://{user}{host}{parts.path}", safe="%/:@+~")
    if vcs := direct_url.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{quote(vcs['commit_id'])}"
    if folder := direct_url.get("subdirectory"):
        url += f"#subdirectory={quote(folder)}"
    lacking = None
    if parts.scheme == "file" or parts.hostname in THIS_MACHINE:
        lacking = "evaltasks was installed from this machine, which CI cannot reach"
    elif login or parts.query or parts.scheme == "ssh":
        lacking = "evaltasks was installed with credentials, which are left out"
    return Source(f"evaltasks @ {url}", lacking)
