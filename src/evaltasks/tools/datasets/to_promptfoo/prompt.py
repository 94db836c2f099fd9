"""A prompt file and a model's name in promptfoo's terms."""

import json
import re
from collections.abc import Sequence
from typing import Any

from evaltasks.calls.prompt_file import PromptSettings
from evaltasks.record.chat import last_question
from evaltasks.systems.placeholders import PLACEHOLDER, placeholders
from evaltasks.systems.prompt import DEFAULT_MAX_TOKENS, render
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
TEMPLATED = "\0evaltasks\0"


def nunjucks(template: str) -> str:
    """Gives the messages that `prompt_system` would send."""
    pieces, at = [], 0
    for found in PLACEHOLDER.finditer(template):
        pieces += [_literal(template[at : found.start()]), f"{{{{ row.{_key(found)} | load }}}}"]
        at = found.end()
    pieces.append(_literal(template[at:]))
    if "context" not in placeholders(template):
        pieces.append("{% if row.retrieved | load %}\n\n{{ row.retrieved | load }}{% endif %}")
    return "{% set text %}" + "".join(pieces) + "{% endset %}\n" + MESSAGES


def _key(placeholder: re.Match[str]) -> str:
    """Where a test has the placeholder's text. `{{plan}}` and `{plan}` differ when unfilled."""
    name = placeholder[1] or placeholder[2]
    if name in ("input", "question", "context"):
        return name
    return f"vars[{json.dumps(placeholder[0], ensure_ascii=False)}]"


def _literal(text: str) -> str:
    return NUNJUCKS_MARK.sub(lambda found: f'{{{{ "{found[0]}" }}}}', text)


def prompt_values(
    template: str, given: Input, context: list[str], variables: dict[str, Any]
) -> dict[str, Any]:
    before, own, after = _around(template, given)

    def text_of(placeholder: str) -> str:
        """As `prompt_system` fills it."""
        text = _around(f"{placeholder}{TEMPLATED}{{context}}", given, context, variables)[1]
        return quoted(text["content"].split(TEMPLATED)[1])

    found = list(PLACEHOLDER.finditer(template))
    return {
        "question": quoted(last_question(given)),
        **{key: text_of(one[0]) for one in found if (key := _key(one)).isalpha()},
        "vars": {one[0]: text_of(one[0]) for one in found if not _key(one).isalpha()},
        **(
            {}
            if "context" in placeholders(template)
            else {"retrieved": quoted("\n\n".join(context))}
        ),
        "before": list(map(quoted, before)),
        "role": own["role"],
        "after": list(map(quoted, after)),
    }


def quoted(value: object) -> str:
    """As JSON, since promptfoo takes any text that starts with `file://` for a path."""
    return json.dumps(value, ensure_ascii=False)


def _around(
    template: str,
    given: Input,
    context: Sequence[str] = (),
    variables: dict[str, Any] | None = None,
) -> tuple[list[Any], dict[str, str], list[Any]]:
    """The message that the template makes is the first or the last."""
    turns = render(TEMPLATED + template, given, list(context), variables)
    at = 0 if turns[0]["content"].startswith(TEMPLATED) else len(turns) - 1
    return turns[:at], turns[at], turns[at + 1 :]


def provider(model: str, settings: PromptSettings) -> dict[str, Any] | None:
    """None for a provider whose name in promptfoo we do not know. Keys are named, never written."""
    kind, _, name = model.partition("/")
    if kind not in PROVIDERS:
        return None
    limit = {"ollama": "num_predict", "google": "maxOutputTokens"}.get(kind, "max_tokens")
    config: dict[str, Any] = settings.model_dump(
        include={"temperature", "top_p", "seed"}, exclude_none=True
    )
    config[limit] = settings.max_tokens or DEFAULT_MAX_TOKENS
    if kind == "openai-api":
        service, _, name = name.partition("/")
        prefix = re.sub(r"\W", "_", service.upper())
        config["apiBaseUrl"] = f"{{{{ env.{prefix}_BASE_URL }}}}"
        config["apiKeyEnvar"] = f"{prefix}_API_KEY"
    return {"id": f"{PROVIDERS[kind]}:{name}", "label": model, "config": config}
