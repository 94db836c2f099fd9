"""Which environment variables hold secrets, as far as their names and values can tell."""

import os
import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from urllib.parse import unquote, urlsplit

# A shorter value, such as the placeholder key "ollama", would match ordinary words.
SHORTEST_GUESSED_SECRET = 8
SHORTEST_PASSWORD = 4
SHORTEST_VALUE = 6
LONGEST_PHRASE = 15

CREDENTIAL_NAME = re.compile(
    r"(?:(?:API|ACCESS|PRIVATE|SECRET)_?KEY|TOKEN|SECRET|PASSW(?:OR)?D|PASSPHRASE|_PASS|_PWD)"
    r"(?:_\d+|_ID)?$",
    re.IGNORECASE,
)
SECRET_NAME = re.compile(
    rf"{CREDENTIAL_NAME.pattern}|(?:^|_)(?:KEY|PAT|AUTH|DSN|WEBHOOK(?:_URL)?)(?:_\d+|_ID)?$",
    re.IGNORECASE,
)
NO_SECRET_NAME = re.compile(
    r"(?:^|_)(?:(?:CACHE|IDEMPOTENCY|PARTITION|PUBLIC|PUBLISHABLE|ROUTING|SORT)_KEY"
    r"|(?:[BE]OS|PAD|STOP)_TOKEN)$",
    re.IGNORECASE,
)
# Set by the shell, Python, Inspect or a CI runner. Error messages are full of their values.
OF_THE_PLATFORM = re.compile(
    r"_|CI|\w*PATH|(?:OLD)?PWD|HOME|HOSTNAME|LANG(?:UAGE)?|LOGNAME|OS|SHELL|TZ|USER(?:NAME)?"
    r"|(?:CI|COLORTERM|CONDA|EVALTASKS|GITHUB|GITLAB|INSPECT|LC|PYTEST|RUNNER|TERM|VIRTUAL|XDG)"
    r"(?:_\w+)?|PYTHON\w*"
)
WORDS = re.compile(r"[^\W\d_]+(?:[ _.'-][^\W\d_]+)*")
UUID_OR_HEX = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-|[0-9a-f]{20}", re.IGNORECASE)
CHANGE_OF_KIND = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z](?![a-z]{3}))")
PASSWORD_IN_SETTINGS = re.compile(
    r"(?:password|pwd|key|secret|token)\"?\s*[=:]\s*\"?([^\s;,\"]+)", re.I
)


class Suspicion(IntEnum):
    """How sure it is that a value is a secret."""

    POSSIBLE = 1
    """Any variable may be one."""
    LIKELY = 2
    """Its name or its value says so, but a reply could hold it for another reason."""
    CERTAIN = 3
    """Its name says so, and no reply would hold its value by chance."""


def suspects(environment: Mapping[str, str]) -> Iterator[tuple[str, str, Suspicion]]:
    """Each value, or part of one, that may be a secret, after its variable's name."""
    for name, given in environment.items():
        value = given.strip()
        if OF_THE_PLATFORM.fullmatch(name) and not SECRET_NAME.search(name):
            continue
        if os.path.isabs(value) and os.path.exists(value):  # noqa: PTH110, PTH117 (Path can raise)
            continue
        parts = _in_url(name, value) if "://" in value else [(value, _suspicion(name, value))]
        inside = PASSWORD_IN_SETTINGS.findall(value)  # a connection string, or JSON
        parts += [(part, _suspicion("PASSWORD", part)) for part in inside]
        yield from ((name, part, suspicion) for part, suspicion in parts if suspicion)


def _suspicion(name: str, value: str) -> Suspicion | None:
    named = SECRET_NAME.search(name) and not NO_SECRET_NAME.search(name)
    if named and _looks_random(value):
        return Suspicion.CERTAIN
    if named and CREDENTIAL_NAME.search(name):
        if len(value) < SHORTEST_GUESSED_SECRET:
            return Suspicion.POSSIBLE if len(value) >= SHORTEST_PASSWORD else None
        ordinary = value.isdigit() or (WORDS.fullmatch(value) and len(value) <= LONGEST_PHRASE)
        return Suspicion.LIKELY if ordinary else Suspicion.CERTAIN
    if _looks_random(value):
        return Suspicion.LIKELY
    return Suspicion.POSSIBLE if len(value) >= SHORTEST_VALUE else None


def _in_url(name: str, url: str) -> list[tuple[str, Suspicion | None]]:
    """Where a service is, is no secret. A client's error may quote any other part alone."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return [(url, Suspicion.POSSIBLE)]
    pieces = re.split(r"[/?&=]", f"{parts.username or ''}/{parts.path}?{parts.query}")
    found = [(piece, _suspicion(name, piece)) for piece in pieces if _looks_random(piece)]
    if parts.password:
        found.append((unquote(parts.password), _suspicion("PASSWORD", unquote(parts.password))))
    if len(parts.path) >= SHORTEST_GUESSED_SECRET:
        found.append((parts.path, Suspicion.POSSIBLE))
    if found or parts.query:
        found.append((url, max([Suspicion.POSSIBLE, *(level for _, level in found if level)])))
    return found


def _looks_random(value: str) -> bool:
    """True of `c0ffee5ecret41d8`; false of `bookstore2027` and `gpt-4o-mini`."""
    if len(value) < 12:
        return False
    runs = re.findall(r"[A-Za-z0-9]{8,}", value)
    return bool(UUID_OR_HEX.search(value)) or any(
        len(run) >= 24 or len(CHANGE_OF_KIND.findall(run)) >= 3 for run in runs
    )
