"""The files around a golden set: its versions, its corpus and the project's prompts."""

import os
from collections.abc import Iterator
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.dataset.formats import READERS, read_records
from evaltasks.dataset.versions import VERSIONED, version_of
from evaltasks.project.root import POLICY_FILE
from evaltasks.project.sources import BYPRODUCTS, TEMPLATE_SUFFIXES

DOCUMENT_IDS = ("id", "_id", "doc_id", "docid", "docno")
NO_PROMPTS_IN = {*BYPRODUCTS, "logs", "baselines", "tests", "docs"}


def newest_sets(root: Path) -> list[Path]:
    """The last version of each set under `datasets/`."""
    files = (path for path in root.glob("datasets/**/*") if path.suffix.lower() in READERS)
    versions = sorted((path for path in files if VERSIONED.fullmatch(path.stem)), key=version_of)
    return sorted({family_of(path): path for path in versions}.values())


def family_of(path: Path) -> tuple[Path, str]:
    """What the versions of one set share."""
    return path.parent, version_of(path)[0]


def corpus_beside(path: Path) -> Path | None:
    return next(
        (file for end in READERS if (file := path.with_name(f"corpus{end}")).exists()), None
    )


def document_ids(corpus: Path) -> set[str]:
    ids = set()
    for place, document in read_records(corpus, DOCUMENT_IDS):
        found = next((document[key] for key in DOCUMENT_IDS if document.get(key) is not None), None)
        if found is None:
            raise UserError("id: missing", corpus, place)
        ids.add(str(found).strip())
    return ids


def prompt_files(root: Path) -> list[Path]:
    """Files with `prompt` in their path, and the rubrics in `scorers/`."""
    # Outside a project the root is just the current folder, which may hold anything.
    return list(_prompts_under(root)) if (root / POLICY_FILE).exists() else []


def _prompts_under(root: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(root):
        inner[:] = sorted(name for name in inner if name not in NO_PROMPTS_IN and name[0] != ".")
        for path in (Path(folder, name) for name in sorted(names)):
            name = path.relative_to(root).as_posix().lower()
            rubric = name.startswith("scorers/") and path.suffix == ".md"
            named = "prompt" in name and "promptfoo" not in name
            if rubric or (named and path.suffix in (*TEMPLATE_SUFFIXES, ".txt", ".py")):
                yield path
