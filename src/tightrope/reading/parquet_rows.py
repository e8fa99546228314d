"""Rows from a Parquet file, with the values that the same rows would have in JSON Lines."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tightrope.errors import TightropeError
from tightrope.reading.names import canonical, quoted, repeated
from tightrope.records import Json


def parquet_rows(path: Path) -> Iterator[tuple[str, Json]]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise TightropeError(
            f"{path} is Parquet, which needs tightrope's `parquet` extra: pip install pyarrow"
        ) from None
    try:
        with path.open("rb") as file:
            table = ParquetFile(file, coerce_int96_timestamp_unit="us")
            fields = [field for field in table.schema_arrow if not field.name.startswith("__index_level_")]
            if twice := repeated(canonical(field.name) for field in fields):
                raise TightropeError(
                    f"{path}: the column {quoted(twice)} is there twice; rename or remove one."
                )
            # Python has no nanoseconds.
            wanted = pyarrow.schema(
                field.with_type(pyarrow.timestamp("us", field.type.tz))
                if pyarrow.types.is_timestamp(field.type)
                else field
                for field in fields
            )
            batches = (it.select(wanted.names).cast(wanted, safe=False) for it in table.iter_batches(1024))
            rows = (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy"))
            for number, row in enumerate(rows, 1):
                where = f"{path}, row {number}"
                yield where, {canonical(name): _plain(cell, name, where) for name, cell in row.items()}
    except (pyarrow.ArrowException, ValueError, OverflowError, OSError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise TightropeError(f"{path} cannot be read as Parquet ({cause}); get or write it again.") from None


def _plain(value: Any, column: str, where: str) -> Any:
    if isinstance(value, dict):
        return {str(name): _plain(inner, column, where) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner, column, where) for inner in value]
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise TightropeError(
                f"{where}: the column {quoted(column)} holds bytes that are not text; remove that column."
            ) from None
    if isinstance(value, float) and math.isnan(value):
        return None
    return value if isinstance(value, str | int | float | None) else str(value)  # Dates and decimals.
