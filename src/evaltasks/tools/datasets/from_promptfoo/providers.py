"""promptfoo's provider as a task's system."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from evaltasks.common.errors import UserError
from evaltasks.common.validation import listed
from evaltasks.common.wording import one_line, some
from evaltasks.privacy.secrets import map_text
from evaltasks.project.root import relative_name
from evaltasks.tools.datasets.from_promptfoo.files import DOCUMENTS, Folder, NotCarried, is_file
from evaltasks.tools.datasets.from_promptfoo.template import MARK, VARIABLE
from evaltasks.tools.datasets.left_out import LeftOut

MODEL = re.compile(r"(\w+):(?:(?:chat|messages|responses|completion|converse):)?(.+)")
IN_INSPECT = {
    **{name: name for name in ("openai", "anthropic", "ollama", "google", "mistral", "groq")},
    **{name: name for name in ("openrouter", "bedrock", "perplexity", "fireworks")},
    "togetherai": "together",
    "xai": "grok",
    "azure": "openai/azure",
    "vertex": "google/vertex",
}
SETTINGS = {
    **{name: name for name in ("temperature", "top_p", "seed", "max_tokens", "reasoning_effort")},
    **dict.fromkeys(("max_completion_tokens", "maxOutputTokens", "num_predict"), "max_tokens"),
}
FROM_ENVIRONMENT = re.compile(r"\{\{\s*env\.(\w+)\s*\}\}")
PATH_IN_REPLY = re.compile(r"json\.((?:\w+|\[\d+\])(?:\??\.\w+|\[\d+\])*);?")
PLAIN_HEADERS = ("content-type", "accept", "accept-language", "user-agent")


@dataclass(frozen=True)
class Model:
    """A prompt on a model. With no `name`, the command line gives it."""

    name: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    """Defaults that the task sets, such as its server's address."""


@dataclass(frozen=True)
class Service:
    arguments: dict[str, Any]
    """Those of `http_system`."""


@dataclass(frozen=True)
class Script:
    file: str
    function: str
    config: dict[str, Any]


@dataclass(frozen=True)
class Echo:
    """Answers with its prompt."""


@dataclass(frozen=True)
class Saved:
    """Each test brings its answer, as `providerOutput`."""


System = Model | Service | Script | Echo | Saved


def system_of(given: Any, folder: Folder, root: Path, task: str, left: LeftOut) -> System:
    """The first provider that can be carried. A task has one system."""
    found = None
    for name, config in providers_in(given, folder):
        try:
            if found:
                raise NotCarried("a task has one system. To try a model: --model PROVIDER/MODEL")
            found = _system(name, config, folder, root, task, left)
        except (NotCarried, UserError) as why:
            left.add(
                f"the provider {one_line(name.partition('?')[0].rpartition('@')[2], 60)}: {why}"
            )
    return found or Model()


def providers_in(given: Any, folder: Folder) -> list[tuple[str, dict[str, Any]]]:
    found = []
    for one in listed(given):
        if is_file(one) and one.lower().endswith(DOCUMENTS) and folder.has(one):
            loaded = listed(folder.content(one))
            found += providers_in([item for item in loaded if not is_file(item)], folder)
            continue
        name, rest = one, {}
        if isinstance(one, dict) and one:
            name, rest = (one["id"], one) if "id" in one else next(iter(one.items()))
        rest = rest if isinstance(rest, dict) else {}
        config = rest["config"] if isinstance(rest.get("config"), dict) else {}
        found.append((str(name), config | {key: rest[key] for key in ["transform"] if key in rest}))
    return found


def _system(
    name: str, config: dict[str, Any], folder: Folder, root: Path, task: str, left: LeftOut
) -> System:
    if "transform" in config:
        raise NotCarried("its transform is a script")
    if name == "echo":
        return Echo()
    if name.partition(":")[0] in ("http", "https"):
        return _service(name, config, left)
    if script := re.fullmatch(r"(?:file://|python:)(.+\.py)(?::(\w+))?", name):
        if not folder.has(script[1]):
            raise NotCarried("there is no such file")
        file = relative_name(folder.file(script[1]).resolve(), root)
        return Script(file, script[2] or "call_api", config)
    return model_of(name, config, task, left)


def model_of(name: str, config: dict[str, Any], service: str, left: LeftOut) -> Model:
    """`service` names the variables that hold the address and key of a server of one's own."""
    found = MODEL.fullmatch(name)
    if not found or found[1] not in IN_INSPECT:
        raise NotCarried("it has no counterpart; pass --model, or edit the task's solver")
    settings = {ours: config[key] for key, ours in SETTINGS.items() if key in config}
    rest = config.keys() - {*SETTINGS, "apiKey", "apiKeyEnvar", "apiBaseUrl"}
    if "apiHost" in rest or ("apiBaseUrl" in config and found[1] != "openai"):
        raise NotCarried("it names a server of its own; pass --model")
    if rest:
        left.add(f"the provider's {some(sorted(rest), 6)}")
    if "apiBaseUrl" not in config:
        return Model(f"{IN_INSPECT[found[1]]}/{found[2]}", settings)
    # Under a name of its own, the server is sent no key that was meant for OpenAI.
    address, prefix = str(config["apiBaseUrl"]), service.upper()
    is_plain = not (MARK.search(address) or "@" in address or "?" in address)
    left.add(
        f"the server's key{' and address' * (not is_plain)}: set {prefix}_API_KEY"
        + f" and {prefix}_BASE_URL" * (not is_plain)
    )
    environment = {f"{prefix}_BASE_URL": address} if is_plain else {}
    return Model(f"openai-api/{service}/{found[2]}", settings, environment)


def _service(name: str, config: dict[str, Any], left: LeftOut) -> Service:
    read = ("url", "method", "headers", "body", "transformResponse", "responseParser")
    if rest := config.keys() - {*read, "maxRetries"}:
        raise NotCarried(f"http_system has no counterpart of its {some(sorted(rest))}")
    arguments: dict[str, Any] = {"url": _placeholders(str(config.get("url", name)))}
    if "@" in urlsplit(arguments["url"]).netloc:
        raise NotCarried("its URL holds a password; write http_system with ${NAME} in its place")
    arguments["method"] = str(config.get("method", "GET")).upper()
    if isinstance(headers := config.get("headers"), dict):
        arguments["headers"] = {key: _header(key, str(one), left) for key, one in headers.items()}
    body = config.get("body", {})
    if not isinstance(body, dict) or FROM_ENVIRONMENT.search(str(body)):
        raise NotCarried("http_system sends a JSON object, with nothing from the environment")
    arguments["body"] = map_text(_placeholders, body)
    if parser := config.get("transformResponse") or config.get("responseParser"):
        if not (path := PATH_IN_REPLY.fullmatch(str(parser).strip())):
            raise NotCarried("its transformResponse is a script, not a path such as json.answer")
        arguments["answer"] = path[1].replace("?.", ".")
    return Service(arguments)


def _header(name: str, value: str, left: LeftOut) -> str:
    """A value that is written out may be a key, which is not copied into a second file."""
    if name.lower() in PLAIN_HEADERS or MARK.search(value):
        return _placeholders(value)
    variable = re.sub(r"\W", "_", name).upper()
    left.add(f"the value of the header {name}: set {variable}")
    return f"${{{variable}}}"


def _placeholders(text: str) -> str:
    if MARK.search(VARIABLE.sub("", FROM_ENVIRONMENT.sub("", text))):
        raise NotCarried("its request is a template with more than plain variables")
    text = VARIABLE.sub(lambda one: "{input}" if one[1] == "prompt" else f"{{{one[1]}}}", text)
    return FROM_ENVIRONMENT.sub(r"${\1}", text)
