"""Queries with relevance judgements, as BEIR and TREC give them."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from evaltasks.common.errors import UserError, short_path
from evaltasks.common.files.jsonl import read_jsonl
from evaltasks.common.files.text import read_text
from evaltasks.common.wording import one_line
from evaltasks.dataset.formats import Record
from evaltasks.tools.datasets.left_out import LeftOut

GRADE = re.compile(r"-?\d+(\.\d+)?")
TOPIC = re.compile(r"<top(?:ic)?(?=[\s>])", re.IGNORECASE)
NUMBER = re.compile(r"""(?:number=["']|<num>\s*(?:Number:)?\s*)([^\s<"']+)""", re.IGNORECASE)
TITLE = re.compile(r"<(?:title|query)>\s*(?:Topic:)?([^<]*)", re.IGNORECASE)
LONGER_FORM = re.compile(r"<(desc|narr|question)", re.IGNORECASE)


def beir_files(folder: Path, qrels: Path | None, left: LeftOut) -> tuple[Path, Path]:
    found = sorted([*folder.glob("qrels/*.tsv"), *folder.glob("qrels*.t[sx][vt]")])
    qrels = qrels or next((path for path in found if path.stem == "test" or len(found) == 1), None)
    if qrels is None:
        raise UserError("a BEIR folder has qrels/test.tsv; name another file with --qrels", folder)
    for other in found:
        if other.resolve() != qrels.resolve():
            left.add(f"the judgements in {short_path(other)}; to take those instead: --qrels")
    if (corpus := folder / "corpus.jsonl").exists():
        left.add(f"the corpus, which stays in {short_path(corpus)}")
    return folder / "queries.jsonl", qrels


def judged_records(queries: Path, qrels: Path, left: LeftOut) -> list[Record]:
    judged, records, seen = _judgements(qrels, left), [], set()
    for place, query_id, text in _queries(queries, left):
        key = _unpadded(query_id)
        seen.add(key)
        if key in judged:
            records.append((place, {"id": query_id, "input": text, "relevant": judged[key]}))
        else:
            left.add("a query with no judgements", place)
    if not records:
        raise UserError(f"none of its queries has a judgement in {short_path(qrels)}", queries)
    for query_id in (key for key in judged if key not in seen):
        left.add("judgements of a query that is not there", f"query {query_id}")
    return records


def _unpadded(query_id: str) -> str:
    """TREC's topic 051 is 51 in its judgements."""
    return query_id.lstrip("0") if query_id.isdigit() and query_id.strip("0") else query_id


def _lines(text: str) -> Iterator[tuple[str, str]]:
    numbered = enumerate(text.split("\n"), 1)
    return ((f"line {number}", line.strip()) for number, line in numbered if line.strip())


def _judgements(path: Path, left: LeftOut) -> dict[str, dict[str, float]]:
    judged: dict[str, dict[str, float]] = defaultdict(dict)
    for at, (place, line) in enumerate(_lines(read_text(path))):
        parts = line.split("\t") if line.count("\t") >= 2 else line.split()
        parts = [part.strip().strip('"') for part in parts]
        if at == 0 and not GRADE.fullmatch(parts[-1]):
            continue  # BEIR's header
        if len(parts) not in (3, 4) or not GRADE.fullmatch(parts[-1]):
            raise UserError(
                "should be QUERY 0 DOCUMENT GRADE, or QUERY DOCUMENT GRADE", path, place
            )
        grades, document, grade = judged[_unpadded(parts[0])], parts[-2], float(parts[-1])
        if grades.setdefault(document, grade) != grade:
            raise UserError(f"a second, different grade for {one_line(document, 80)}", path, place)
        if grade <= 0:
            left.add("a judgement of not relevant, which changes no metric", place)
    return {
        query: {document: grade for document, grade in grades.items() if grade > 0}
        for query, grades in judged.items()
    }


def _queries(path: Path, left: LeftOut) -> Iterator[tuple[str, str, str]]:
    """JSON lines, TREC's topics, or an id and its text on each line."""
    text = read_text(path).lstrip(" \t")
    if text.lstrip().startswith("{"):
        for place, line in read_jsonl(path):
            query_id = next((line[k] for k in ("_id", "id", "query_id", "qid") if k in line), None)
            if query_id is None:
                raise UserError("_id: missing", path, place)
            yield place, str(query_id), line.get("text") or line.get("query") or ""
    elif text.lstrip().startswith("<"):
        for at, topic in enumerate(TOPIC.split(text)[1:], 1):
            number, title = NUMBER.search(topic), TITLE.search(topic)
            if not number or not title:
                raise UserError("a topic needs a number and a title", path, f"topic {at}")
            if LONGER_FORM.search(topic):
                left.add("a topic's description and narrative", f"topic {at}")
            try:
                words = html.unescape(title[1]).split()
            except ValueError:
                raise UserError("an &#...; is not a character", path, f"topic {at}") from None
            yield f"topic {at}", number[1], " ".join(words)
    else:
        for place, row in _lines(text):
            query_id, *rest = row.split(maxsplit=1)
            yield place, query_id, "".join(rest)
