"""Faults in a golden set that would make its scores mean less than they seem to."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from evaltasks.common.errors import short_path
from evaltasks.common.files.text import MAX_SETTINGS_BYTES, read_text
from evaltasks.common.wording import count, some
from evaltasks.dataset.columns import ONLY_BY_NAME, Fields, is_read
from evaltasks.dataset.expected import COLUMNS
from evaltasks.dataset.holdout import Ledger
from evaltasks.dataset.likely import missing_reference_note
from evaltasks.dataset.load import Placed, Source, placed_rows
from evaltasks.dataset.names import NAMES
from evaltasks.dataset.row import Row
from evaltasks.dataset.tiers import ROWS_PER_TAG
from evaltasks.tools.datasets.expectations import faulty_expectations, shown
from evaltasks.tools.datasets.finding import Finding
from evaltasks.tools.datasets.related_files import corpus_beside, document_ids
from evaltasks.tools.datasets.repeats import questions, repeats, words

SHORTEST_QUOTE = 15
"""In characters. A shorter input, such as `thanks`, is in a prompt by chance."""


@dataclass(frozen=True)
class Checked:
    dataset: str
    rows: int
    holdout: int
    holdout_uses: int
    corpus: str | None
    prompts: list[str]
    not_checked: list[str]
    findings: list[Finding]

    @property
    def blocks(self) -> bool:
        return any(finding.blocks for finding in self.findings)


def check(
    source: Source, root: Path, fields: Fields, corpus: Path | None, prompts: Sequence[Path]
) -> Checked:
    placed = placed_rows(source, fields)
    rows = [row for _, row in placed]
    corpus = corpus or (corpus_beside(source) if isinstance(source, Path) else None)
    held = {row.id for row in rows if row.split == "holdout"}
    uses = {use.run for use in Ledger.of(source, root).uses() if not held.isdisjoint(use.rows)}
    findings = [
        *_repeated_ids(placed),
        *repeats(rows),
        *faulty_expectations(rows),
        *(_unknown_documents(rows, document_ids(corpus)) if corpus else ()),
        *_in_prompts(rows, prompts),
        *_thin_tags(rows),
        *_mistyped_columns(rows),
    ]
    not_checked = []
    if not corpus and any(row.expected.relevant for row in rows):
        not_checked.append("relevant ids, with no corpus beside the set. Name it: --corpus FILE")
    if not prompts:
        not_checked.append("rows in prompts, with no prompt file found. Name one: --prompt FILE")
    return Checked(
        dataset=short_path(source),
        rows=len(rows),
        holdout=len(held),
        holdout_uses=len(uses),
        corpus=short_path(corpus) if corpus else None,
        prompts=list(map(short_path, prompts)),
        not_checked=not_checked,
        findings=sorted(findings, key=lambda finding: not finding.blocks),
    )


def _repeated_ids(placed: list[Placed]) -> Iterator[Finding]:
    places: dict[str, list[str]] = defaultdict(list)
    for place, row in placed:
        places[row.id].append(place)
    for row_id, found in places.items():
        if len(found) > 1:
            yield Finding("repeated_id", True, (row_id,), f"{row_id} is on {some(found)}")


def _unknown_documents(rows: list[Row], known: set[str]) -> Iterator[Finding]:
    for row in rows:
        relevant = (document for document, grade in row.expected.relevant.items() if grade > 0)
        if unknown := [document for document in relevant if document not in known]:
            message = f"{row.id} names {shown(row, unknown, 'unknown id')}"
            yield Finding("not_in_corpus", True, (row.id,), message)


def _in_prompts(rows: list[Row], prompts: Sequence[Path]) -> Iterator[Finding]:
    texts = {short_path(path): words(read_text(path, MAX_SETTINGS_BYTES)) for path in prompts}
    openings = {
        text[at : at + SHORTEST_QUOTE] for text in texts.values() for at in range(len(text))
    }
    for row, (asked, _) in zip(rows, questions(rows), strict=True) if texts else ():
        question = words(asked)
        if len(question) >= SHORTEST_QUOTE and question[:SHORTEST_QUOTE] in openings:
            names = [name for name, text in texts.items() if question in text]
            # Naming the file would lead the reader to the holdout row's text.
            where = "a prompt; rotate it out" if row.split == "holdout" else some(names)
            if names:
                yield Finding("in_prompt", True, (row.id,), f"{row.id} is in {where}")


def _thin_tags(rows: list[Row]) -> Iterator[Finding]:
    tagged: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        for tag in dict.fromkeys(row.tags) if row.split == "dev" else ():
            tagged[tag].append(row.id)
    for tag, ids in tagged.items():
        if len(ids) < ROWS_PER_TAG:
            yield Finding("thin_tag", False, tuple(ids), f"{tag} has {count(len(ids), 'row')}")


def _mistyped_columns(rows: list[Row]) -> Iterator[Finding]:
    """`critcal` loads without a fault, as metadata, and protects nothing."""
    known = [*ONLY_BY_NAME, "assertions"]
    known += (name for field, names in (NAMES | COLUMNS).items() for name in (field, *names))
    extras = Counter(
        key for row in rows for part in (row, row.expected) for key in part.model_extra or ()
    )
    variables = {name for row in rows for name in row.variables}
    for key, rows_with_it in extras.most_common(100):
        is_meant = key.partition(".")[0] in known or is_read(key) or key in variables
        if not is_meant and (close := get_close_matches(key.lower(), known, 1, 0.85)):
            message = f"{key}, on {count(rows_with_it, 'row')}, may mean {close[0]}"
            yield Finding("mistyped_column", False, (), message)
    if note := missing_reference_note(rows):
        yield Finding("no_reference", False, (), note)
