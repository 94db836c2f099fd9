"""A prompt file and a model's name in promptfoo's terms."""

import json
import re
from typing import Any

from evaltasks.calls.prompt_file import PromptSettings
from evaltasks.systems.prompt import DEFAULT_MAX_TOKENS, PLACEHOLDER, render
from evaltasks.systems.request import Input

PROVIDERS = {
    "openai": "openai:chat",
    "openai-api": "openai:chat",
    "anthropic": "anthropic:messages",
    "ollama": "ollama:chat",
    "google": "google",
    "mistral": "mistral",
    "groq": "groq",
    "openrouter": "openrouter",
    "together": "togetherai",
}
MESSAGES = """\
[
{% for turn in row.before %}{{ turn }},{% endfor %}
{"role": {{ row.role | dump }}, "content": {{ text | dump }}}
{% for turn in row.after %},{{ turn }}{% endfor %}
]
"""
NUNJUCKS_MARK = re.compile(r"\{(?=[{%#]|\Z)|#(?=\})")
TEMPLATED = "\0"


def nunjucks(template: str) -> str:
    """Gives the messages that `prompt_system` would send."""
    pieces, at, named = [], 0, set()
    for found in PLACEHOLDER.finditer(template):
        name = "context" if "context" in found[0] else "question"
        pieces += [_literal(template[at : found.start()]), f"{{{{ row.{name} | load }}}}"]
        named.add(name)
        at = found.end()
    pieces.append(_literal(template[at:]))
    if "context" not in named:
        pieces.append("{% if row.context | load %}\n\n{{ row.context | load }}{% endif %}")
    return "{% set text %}" + "".join(pieces) + "{% endset %}\n" + MESSAGES


def _literal(text: str) -> str:
    return NUNJUCKS_MARK.sub(lambda found: f'{{{{ "{found[0]}" }}}}', text)


def question_in(given: Input) -> str:
    """What `{input}` stands for."""
    return _around("{input}", given)[1]["content"].removeprefix(TEMPLATED)


def prompt_values(template: str, given: Input, context: list[str]) -> dict[str, Any]:
    before, own, after = _around(template, given)
    return {
        "question": quoted(question_in(given)),
        "context": quoted("\n\n".join(context)),
        "before": list(map(quoted, before)),
        "role": own["role"],
        "after": list(map(quoted, after)),
    }


def quoted(value: object) -> str:
    """As JSON, since promptfoo takes any text that starts with `file://` for a path."""
    return json.dumps(value, ensure_ascii=False)


def _around(template: str, given: Input) -> tuple[list[Any], dict[str, str], list[Any]]:
    """The message that the template makes is the first or the last."""
    turns = render(TEMPLATED + template, given, [])
    at = 0 if turns[0]["content"].startswith(TEMPLATED) else len(turns) - 1
    return turns[:at], turns[at], turns[at + 1 :]


def provider(model: str, settings: PromptSettings) -> dict[str, Any] | None:
    """None for a provider whose name in promptfoo we do not know. Keys are named, never written."""
    kind, _, name = model.partition("/")
    if kind not in PROVIDERS:
        return None
    limit = {"ollama": "num_predict", "google": "maxOutputTokens"}.get(kind, "max_tokens")
    config: dict[str, Any] = settings.model_dump(include={"temperature", "seed"}, exclude_none=True)
    config[limit] = settings.max_tokens or DEFAULT_MAX_TOKENS
    if kind == "openai-api":
        service, _, name = name.partition("/")
        prefix = re.sub(r"\W", "_", service.upper())
        config["apiBaseUrl"] = f"{{{{ env.{prefix}_BASE_URL }}}}"
        config["apiKeyEnvar"] = f"{prefix}_API_KEY"
    return {"id": f"{PROVIDERS[kind]}:{name}", "label": model, "config": config}
