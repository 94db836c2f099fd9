"""A model role as the command line gives it: a name, or a name with settings in braces."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import yaml
from inspect_ai.model import GenerateConfig
from pydantic import ValidationError

from evaltasks.common.errors import UserError
from evaltasks.common.validation import explain, plain_key
from evaltasks.common.wording import did_you_mean

EXAMPLE = "'grader={model: openai/gpt-5-mini, reasoning-effort: low}'"


@dataclass(frozen=True)
class Role:
    """A model that has not been started, so that it needs no key yet."""

    name: str
    config: GenerateConfig = field(default_factory=GenerateConfig)
    model_args: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.name


@lru_cache
def parse_role(text: str) -> Role:
    """Read `provider/model`, or YAML or JSON with the keys of `inspect eval --model-role`."""
    if not text.lstrip().startswith("{"):
        return Role(text)
    try:
        given = yaml.safe_load(text)
    except yaml.YAMLError, RecursionError:
        given = None
    settings = {plain_key(key): value for key, value in (given or {}).items()}
    name, model_args = settings.pop("model", None), settings.pop("model_args", {})
    if not isinstance(name, str) or not isinstance(model_args, dict):
        raise UserError(f"a model role with settings should look like {EXAMPLE}")
    for key in settings:
        if key not in GenerateConfig.model_fields:
            hint = did_you_mean(key, GenerateConfig.model_fields)
            raise UserError(f"the model role {name} has the unknown setting {key}{hint}")
    try:
        return Role(name, GenerateConfig(**settings), model_args)
    except ValidationError as error:
        raise UserError(f"the model role {name}: {explain(error)}") from None
