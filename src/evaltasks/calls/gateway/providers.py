"""The variables by which clients find their server, and where each points today."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from evaltasks.calls.models import behind_the_gateway

OLLAMA_PORT = 11434
ANTHROPIC = "https://api.anthropic.com"


@dataclass(frozen=True)
class Route:
    variable: str
    provider: str
    """As in Inspect's names of models."""
    upstream: str

    def url(self, path: str) -> str:
        """Anthropic's own clients add `v1` to the variable, and some others expect it there."""
        lacks_version = self.upstream == ANTHROPIC and not path.startswith("v1/")
        return f"{self.upstream}{'/v1' * lacks_version}/{path}"


# With no default, clients disagree on it, so the variable is redirected only where it is set.
VARIABLES = {
    "OPENAI_BASE_URL": ("openai", "https://api.openai.com/v1"),
    "OPENAI_API_BASE": ("openai", None),
    "AZURE_OPENAI_ENDPOINT": ("azureai", None),
    "ANTHROPIC_BASE_URL": ("anthropic", ANTHROPIC),
    "ANTHROPIC_API_URL": ("anthropic", None),
    "GOOGLE_GEMINI_BASE_URL": ("google", "https://generativelanguage.googleapis.com"),
    "OLLAMA_HOST": ("ollama", f"http://127.0.0.1:{OLLAMA_PORT}"),
    "OLLAMA_BASE_URL": ("ollama", None),
    "OLLAMA_API_BASE": ("ollama", None),
}
KEYS = {
    "openai": ("OPENAI_API_KEY",),
    "azureai": ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE"),
    "google": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
}


def routes() -> list[Route]:
    given = {
        name: behind_the_gateway(os.environ.get(name, "").strip()) or default
        for name, (_, default) in VARIABLES.items()
    }
    return [
        Route(name, VARIABLES[name][0], _whole(url) if name == "OLLAMA_HOST" else url.rstrip("/"))
        for name, url in given.items()
        if url
    ]


def _whole(host: str) -> str:
    """`OLLAMA_HOST` may leave out the scheme, the host or the port."""
    if "://" in host:
        return host.rstrip("/")
    parts = urlsplit(f"//{host}")
    name = parts.netloc.removesuffix(f":{parts.port}") or "127.0.0.1"
    return f"http://{name}:{parts.port or OLLAMA_PORT}{parts.path.rstrip('/')}"
