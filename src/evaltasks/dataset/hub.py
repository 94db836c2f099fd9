"""Hugging Face datasets, pinned to a commit."""

import os
import re
from collections.abc import Iterator
from urllib.parse import parse_qsl

from evaltasks.common.errors import UserError
from evaltasks.common.wording import one_line, some
from evaltasks.dataset.formats import Record, numbered
from evaltasks.privacy.masking import mask_error

ADDRESS = re.compile(
    r"hf://(?:datasets/)?(?P<name>\w[\w.-]*/\w[\w.-]*)@(?P<commit>[0-9a-f]{40})(?:\?(?P<query>.*))?"
)
FORM = "hf://OWNER/NAME@COMMIT?split=SPLIT&config=CONFIG"


def on_hub(source: object) -> bool:
    return isinstance(source, str) and source.startswith("hf://")


def hub_name(address: str) -> str:
    return _parse(address)[0]


def hub_records(address: str) -> Iterator[Record]:
    name, commit, choice = _parse(address)
    for quiet in ("HF_HUB_DISABLE_TELEMETRY", "HF_DATASETS_DISABLE_PROGRESS_BARS"):
        os.environ.setdefault(quiet, "1")
    os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")
    from datasets import load_dataset

    try:
        found = load_dataset(name, choice.get("config"), split=choice.get("split"), revision=commit)
    except Exception as error:  # from the network, the hub or one of many file readers
        cause = one_line(mask_error(error), 300)
        raise UserError(f"cannot be loaded: {cause}", address) from None
    if isinstance(found, dict):
        if len(found) > 1:
            raise UserError(f"it has the splits {some(found, 8)}; add ?split=NAME", address)
        (found,) = found.values()
    return numbered(found, address)


def _parse(address: str) -> tuple[str, str, dict[str, str]]:
    found = ADDRESS.fullmatch(address)
    if not found:
        why = "a branch or tag can move, and the rows with it"
        raise UserError(f"should be {FORM}, with all 40 digits of the commit: {why}", address)
    choice = dict(parse_qsl(found["query"] or "", keep_blank_values=True))
    if unknown := sorted(choice.keys() - {"split", "config"}):
        raise UserError(f"{some(unknown)} is not a part of {FORM}", address)
    return found["name"], found["commit"], choice
