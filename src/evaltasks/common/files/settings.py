"""Reading typed settings from YAML."""

from pathlib import Path

from pydantic import ValidationError

from evaltasks.common.errors import UserError
from evaltasks.common.files.yaml_text import line_of, parse_yaml
from evaltasks.common.validation import Settings, explain, keys_of


def parse_settings[S: Settings](kind: type[S], text: str, path: Path | str) -> S:
    try:
        return kind.model_validate(parse_yaml(text, path))
    except ValidationError as error:
        line = line_of(text, keys_of(error))
        raise UserError(explain(error), path, f"line {line}") from None
