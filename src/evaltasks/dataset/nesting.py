"""Where the rows are in a JSON or YAML document."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evaltasks.common.errors import UserError
from evaltasks.common.validation import listed
from evaltasks.common.wording import some

NOT_ROWS = ("evaluators", "report_evaluators")
"""pydantic-evals has these lists beside its `cases`."""


def rows_in(document: Any, path: Path) -> list[Any]:
    """A list, `{"goldens": [...]}`, one list a column as Ragas writes it, or SQuAD's articles."""
    if not isinstance(document, dict):
        rows = document if isinstance(document, list) else [document]
    elif (key := key_of_rows(document, path)) is None:
        columns = zip(*document.values(), strict=True)
        rows = [dict(zip(document, row, strict=True)) for row in columns]
    else:
        rows = list(map(_named_case, document[key])) if key == "cases" else document[key]
    return list(_questions(rows)) if rows and all(map(_is_article, rows)) else rows


def key_of_rows(document: dict[Any, Any], path: Path) -> Any:
    """None where the document has one list a column."""
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    keys = [key for key, value in lists.items() if any(isinstance(one, dict) for one in value)]
    if "cases" in keys:
        keys = [key for key in keys if key not in NOT_ROWS]
    if not keys and len(lists) == len(document) and len(set(map(len, lists.values()))) == 1:
        return None
    if len(keys) != 1:
        found = some(list(map(str, keys)))
        cause = f"has rows under each of {found}" if keys else "has no list of rows"
        raise UserError(f"it {cause}; it should hold one list of rows", path)
    return keys[0]


def _named_case(case: Any) -> Any:
    """pydantic-evals knows a case by its name."""
    theirs = isinstance(case, dict) and "inputs" in case and not {"id", "input"} & case.keys()
    return {"id" if key == "name" else key: case[key] for key in case} if theirs else case


def _is_article(row: Any) -> bool:
    paragraphs = listed(row.get("paragraphs")) if isinstance(row, dict) else []
    return bool(paragraphs) and all(isinstance(one, dict) and "qas" in one for one in paragraphs)


def _questions(articles: list[dict[str, Any]]) -> Iterator[Any]:
    for article in articles:
        for paragraph in listed(article["paragraphs"]):
            shared = {"title": article.get("title"), "context": paragraph.get("context")}
            for question in listed(paragraph["qas"]):
                yield {**question, **shared} if isinstance(question, dict) else question
