"""The rows of runs as the data that rows.js draws."""

from evaltasks.record.details import Details
from evaltasks.record.metric import Scale
from evaltasks.record.run import Attempt, RowRecord
from evaltasks.report.html.behind import facts_of, lists_of, read_details
from evaltasks.report.model import SideBySide

MAX_ANSWER, MAX_PASSAGE, MAX_REASON = 20_000, 5_000, 500


class RowData:
    def __init__(self, block: SideBySide) -> None:
        self._runs, self._columns = list(block.runs.values()), block.columns
        self.rows = sorted(self._runs[-1].rows.values(), key=lambda row: row.id)
        # A figure of the whole set says nothing of one row.
        names = (n for run in self._runs for n in run.measured if run.metrics[n].kind != "figure")
        self._scales = {name: block.scales.get(name, Scale()) for name in names}
        self.metrics = list(self._scales)
        self._places = {row_id: place for place, row_id in enumerate(block.worst, 1)}
        ids = list(dict.fromkeys([*block.worst, *(row.id for row in self.rows)]))
        self._details, self.note = read_details(self._runs, ids)
        self._texts: dict[str, int] = {}

    def data(self) -> dict[str, object]:
        rows = [self._row(row) for row in self.rows]
        signs = [scale.sign if scale.better else 0 for scale in self._scales.values()]
        return {"metrics": self.metrics, "signs": signs, "rows": rows, "texts": list(self._texts)}

    def slices(self, row: RowRecord) -> list[str]:
        classes = [expected for one in row.attempts[:1] for expected, _ in one.classes.values()]
        values = [f"{name}={text}" for name, text in row.columns.items() if name in self._columns]
        return list(dict.fromkeys([*row.tags, *classes, *values]))

    def _row(self, row: RowRecord) -> dict[str, object]:
        details = [found.get(row.id, []) for found in self._details]
        others = [run.rows.get(row.id) for run in self._runs]
        facts = facts_of(row, next(iter(details[-1]), None))
        return {
            "id": row.id,
            "place": self._places.get(row.id),
            "question": _cut(row.question, MAX_ANSWER),
            "facts": [(label, _cut(text, MAX_PASSAGE)) for label, text in facts],
            "slices": self.slices(row),
            "critical": row.critical,
            # A row that was edited is another row.
            "sides": [
                self._side(one, behind) if one and one.hash == row.hash else None
                for one, behind in zip(others, details, strict=True)
            ],
        }

    def _side(self, row: RowRecord, details: list[Details]) -> dict[str, object]:
        behind = dict(enumerate(details))
        return {
            "scores": [_rounded(row.score(name)) for name in self.metrics],
            "applies": [any(name in one.scores for one in row.attempts) for name in self.metrics],
            "epochs": [self._epoch(one, behind.get(at)) for at, one in enumerate(row.attempts)],
        }

    def _epoch(self, attempt: Attempt, details: Details | None) -> dict[str, object]:
        lists = lists_of(details) if details else []
        return {
            "answer": _cut(attempt.answer, MAX_ANSWER),
            "hash": attempt.answer_hash,
            "failure": attempt.failure,
            "scores": [_rounded(attempt.scores.get(name)) for name in self.metrics],
            "why": [self._why(attempt, name) for name in self.metrics],
            "behind": [(title, list(map(self._place, texts))) for title, texts in lists],
        }

    def _why(self, attempt: Attempt, metric: str) -> str | None:
        """The best score needs no reason."""
        if (score := attempt.scores.get(metric)) is not None and score == self._scales[metric].best:
            return ""
        verdict = attempt.verdicts.get(metric)
        return _cut(attempt.why.get(metric) or (verdict.reason if verdict else ""), MAX_REASON)

    def _place(self, text: str) -> int:
        """Among the page's texts, each of which is stored once."""
        return self._texts.setdefault(_cut(text, MAX_PASSAGE) or "", len(self._texts))


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 6)


def _cut(text: str | None, most: int) -> str | None:
    if text is None or len(text) <= most:
        return text
    return f"{text[:most]} [and {len(text) - most:,} more characters, in the log]"
