"""promptfoo's Nunjucks templates, filled by Jinja, which shares most of their syntax."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from jinja2 import ChainableUndefined, Template, Undefined
from jinja2.runtime import LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment

from evaltasks.common.wording import one_line
from evaltasks.dataset.formats import MAX_YAML_BYTES
from evaltasks.scorers.promptfoo.javascript import as_json, as_string
from evaltasks.tools.datasets.from_promptfoo.files import NotCarried

VARIABLE = re.compile(r"\{\{\s*([^\W\d]\w*)\s*\}\}")
MARK = re.compile(r"\{[{%#]")
TAG = re.compile(r"\{\{(.*?)\}\}|\{%(.*?)%\}", re.DOTALL)
ENVIRONMENT = re.compile(r"(?<![\w.])env\s*[.\[]")
MAX_STEPS = 100_000


def filled(template: str, variables: Mapping[str, Any]) -> str:
    """A variable that is missing is empty. The environment is never read: it may hold secrets."""
    if not MARK.search(VARIABLE.sub("", template)):
        return VARIABLE.sub(lambda found: _shown(variables.get(found[1])), template)
    if "env" not in variables and any(ENVIRONMENT.search(tag[0]) for tag in TAG.finditer(template)):
        raise NotCarried("its template reads the environment")
    pieces, size = [], 0
    try:
        for piece in _compiled(template).generate({"null": None, **variables}):
            pieces.append(piece)
            if (size := size + len(piece)) > MAX_YAML_BYTES or len(pieces) > MAX_STEPS:
                raise ValueError("it gives too much text")
    except Exception as error:  # a template can raise whatever an expression can
        raise NotCarried(f"its template is not filled: {one_line(str(error), 80)}") from None
    return "".join(pieces)


def names_in(template: str) -> set[str]:
    """Every word within its tags, which covers the variables that it reads."""
    return {word for tag in TAG.finditer(template) for word in re.findall(r"\w+", tag[0])}


def _shown(value: Any) -> str:
    return "" if value is None or isinstance(value, Undefined) else as_string(value)


class _Nunjucks(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("*", "**", "%"))

    def getattr(self, obj: Any, attribute: str) -> Any:
        """As in JavaScript, `order.items` is a key. Python's methods are out of reach."""
        if isinstance(obj, dict):
            return obj.get(attribute, self.undefined())
        if isinstance(obj, LoopContext | Undefined) or obj is None:
            return super().getattr(obj, attribute)
        if attribute == "length":
            return len(obj)
        raise ValueError(f".{attribute} is JavaScript")

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        """On numbers alone, as in JavaScript, so that no product fills the memory."""
        return super().call_binop(context, operator, float(left), float(right))


def _dump(value: Any, spaces: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=spaces) if spaces else as_json(value)


@lru_cache(maxsize=256)
def _compiled(template: str) -> Template:
    nunjucks = _Nunjucks(undefined=ChainableUndefined, finalize=_shown, keep_trailing_newline=True)
    nunjucks.globals.clear()
    alike = "capitalize default d first join last length lower replace safe title trim upper"
    nunjucks.filters = {name: nunjucks.filters[name] for name in alike.split()}
    nunjucks.filters |= {"dump": _dump, "load": json.loads, "string": _shown}
    return nunjucks.from_string(template)
