"""`${NAME}` in a system's settings: filled in from the environment, and kept out of the logs."""

import os
import re
from base64 import b64encode
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from evaltasks.common.errors import UserError
from evaltasks.privacy.secrets import SHORTEST_GUESSED_SECRET, Redactor
from evaltasks.systems.placeholders import placeholders

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
TOKEN_IN_PATH = re.compile(r"[A-Za-z0-9]{20,}|[0-9a-f-]{36}")  # as in a webhook's URL
CREDENTIAL = re.compile(
    r"(authorization|api[-_]?key|^key|token|secret|password|cookie)$", re.IGNORECASE
)


class Environment:
    """Fills in settings, and remembers which values may be secrets."""

    def __init__(self, system: str) -> None:
        self._system = system
        self._private: dict[str, str] = {}

    @property
    def secrets(self) -> dict[str, str]:
        """What no reply may hold. A short value, such as `test`, would match ordinary words."""
        return {k: v for k, v in self._private.items() if len(v) >= SHORTEST_GUESSED_SECRET}

    def redactor(self) -> Redactor:
        """For a failure's message, where even a short value is better hidden."""
        return Redactor({k: v for k, v in self._private.items() if len(v) > 2})

    def header(self, name: str, template: str) -> str:
        """The value of a header."""
        self._refuse_a_literal(name, template)
        for variable in VARIABLE.findall(template):
            value = self._value(variable)
            self._private[variable] = value
            scheme, _, token = value.partition(" ")
            if token and scheme.lower() in ("bearer", "basic", "token"):
                self._private[f"{variable} token"] = token
        return VARIABLE.sub(lambda found: self._value(found[1]), template)

    def url(self, template: str, has_free_port: bool = False) -> str:
        """Where a service is, is no secret; what a variable adds after the host may be."""
        url = VARIABLE.sub(self._in_url, template)
        try:
            parts, written = (
                urlsplit(url.replace(":{port}", ":1") if has_free_port else url),
                urlsplit(template),
            )
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise UserError(f"{self._system}: the URL should look like http://host:port/path")
        for name, value in [("password", written.password or ""), *parse_qsl(written.query)]:
            self._refuse_a_literal(name, value)
        for variable in VARIABLE.findall(template):
            value = self._value(variable)
            if "://" in value:
                inside = [text for _, text in parse_qsl(urlsplit(value).query)]
                inside += TOKEN_IN_PATH.findall(urlsplit(value).path)
                self._private |= {f"{variable} {n}": text for n, text in enumerate(inside, 1)}
            elif value not in parts.netloc.rpartition("@")[2]:
                self._private[variable] = value
        if parts.password:
            user, password = unquote(parts.username or ""), unquote(parts.password)
            self._private["URL password"] = password
            self._private["URL login"] = b64encode(f"{user}:{password}".encode()).decode()
        return url

    def _in_url(self, found: re.Match[str]) -> str:
        """In a query or a password, a `+` or a `/` is part of the value."""
        before, after = found.string[: found.start()], found.string[found.end() :]
        value = self._value(found[1])
        return quote(value, safe="") if "?" in before or after.startswith("@") else value

    def _value(self, variable: str) -> str:
        # GitHub gives a fork's pull request an empty string for each secret.
        if not (value := os.environ.get(variable, "").strip()):
            raise UserError(f"{self._system} needs the environment variable {variable}: set it")
        if not value.isprintable():
            raise UserError(f"{self._system}: {variable} holds a line break or a control code")
        return value

    def _refuse_a_literal(self, name: str, template: str) -> None:
        if template and CREDENTIAL.search(name) and not placeholders(template):
            raise UserError(
                f"{self._system}: Inspect would log the value of {name} in clear. Keep it in an "
                "environment variable, and write ${NAME} in its place"
            )
