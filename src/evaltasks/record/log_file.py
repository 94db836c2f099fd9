"""Opening an Inspect log, whose faults become one message."""

import heapq
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from inspect_ai.log import (
    EvalLog,
    EvalSample,
    read_eval_log,
    read_eval_log_sample_summaries,
    read_eval_log_samples_by_id,
)

from evaltasks.common.errors import UserError
from evaltasks.common.wording import one_line
from evaltasks.record.carried import carried_samples

# Each batch reads the archive's whole index anew, so their number must not grow with the log.
SMALLEST_BATCH, MOST_BATCHES = 250, 25


def header_of(location: str) -> EvalLog:
    with _reading(location):
        return read_eval_log(location, header_only=True)


def samples_in(location: str, ids: Collection[str] | None = None) -> Iterator[EvalSample]:
    """Epoch by epoch, in id order. A loaded sample takes 100 kB, so few are held at a time."""
    header = header_of(location)
    with _reading(location):
        carried = sorted(carried_samples(header, ids), key=_place)
    return heapq.merge(_logged_samples(location, ids), carried, key=_place)


def _place(sample: EvalSample) -> tuple[int, bool, str | int]:
    return sample.epoch, isinstance(sample.id, str), sample.id


def _logged_samples(location: str, ids: Collection[str] | None) -> Iterator[EvalSample]:
    with _reading(location):
        # JSON can only be read whole, and a bucket would take a request for each sample.
        if not location.endswith(".eval") or "://" in location:
            samples = read_eval_log(location).samples or []
            yield from (one for one in samples if ids is None or str(one.id) in ids)
            return
        keys = sorted(
            {
                (one.id, one.epoch)
                for one in read_eval_log_sample_summaries(location)
                if ids is None or str(one.id) in ids
            },
            key=lambda key: (key[1], isinstance(key[0], str), key[0]),
        )
        size = max(SMALLEST_BATCH, len(keys) // MOST_BATCHES)
        for start in range(0, len(keys), size):
            yield from read_eval_log_samples_by_id(location, keys[start : start + size])


@contextmanager
def _reading(location: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise UserError("no such log", location) from None
    except Exception as error:  # a damaged file fails in the zip, JSON or validation layer
        cause = one_line(f"{type(error).__name__}: {error}", 160)
        raise UserError(f"not a readable Inspect log ({cause})", location) from None
