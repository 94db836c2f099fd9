"""The shell of every page. Its policy allows our own style and script, and nothing else."""

import hashlib
from base64 import b64encode
from pathlib import Path

from evaltasks.report.html.blocks import markup_of
from evaltasks.report.html.markup import Html, tag
from evaltasks.report.model import Headline, Report, SideBySide


def to_html(report: Report) -> str:
    """A whole document, light or dark as the reader's system is, titled by its headline."""
    first = next(block for block in report if isinstance(block, Headline))
    has_rows = any(isinstance(block, SideBySide) for block in report)
    title = f"{first.verdict} {first.subject}".strip()
    script = _asset("words.js") + _asset("rows.js") if has_rows else ""
    style = _asset("page.css")
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    lines = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<link rel="icon" href="data:,">',  # or a browser asks the server for one
        tag("title", title),
        tag("style", Html(style)),
        "</head>",
        tag(
            "body", tag("main", markup_of(report)), tag("script", Html(script)) if script else None
        ),
        "</html>\n",
    ]
    return "\n".join(lines)


def _asset(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
