"""The rows of a Parquet file, which is what Langfuse exports by default."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python
lazy from pyarrow import ArrowException, parquet  # type: ignore[import-untyped]

from evaltasks.common.errors import UserError

ROWS_AT_ONCE = 500


def rows_in(path: Path) -> Iterator[tuple[str, Any]]:
    """Each row as the JSON export has it, with its place."""
    try:
        with parquet.ParquetFile(path) as file:
            rows = (row for batch in file.iter_batches(ROWS_AT_ONCE) for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield f"row {number}", to_jsonable_python(row)
    except ArrowException, OSError, ValueError:
        cause = "it is not a whole Parquet file" if path.exists() else "No such file or directory"
        raise UserError(f"cannot be read: {cause}", path) from None
