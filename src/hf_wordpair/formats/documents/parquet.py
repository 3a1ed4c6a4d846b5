"""Parquet: one column is the text, and the others pass through."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .delimited import unique_names
from .objects import WORD_KEYS, read_labelled, rows_of
from .rows import BadRow, InputOptions, Row

_PARQUET_BATCH_ROWS = 128


def read_parquet(path: Path, options: InputOptions) -> Iterator[Row | BadRow]:
    from pyarrow import ArrowException, parquet

    size, done = path.stat().st_size, 0
    try:
        # By default a whole group of rows is read at once, and one group can be the whole file.
        with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = unique_names(file.schema_arrow.names)
            column = options.find_column(names)
            if column is None and not {*WORD_KEYS, "data"}.intersection(names):
                raise options.no_column(path, names)
            if options.given_entities and "tokens" in names:  # only the schema names the tags, which are numbers
                yield from read_labelled(path, size, options)
                return
            for batch in file.iter_batches(_PARQUET_BATCH_ROWS, use_threads=False):
                batch = batch.rename_columns(names)
                for index in range(batch.num_rows):
                    done += 1
                    where, share = f"{path}, row {done}", size / file.metadata.num_rows
                    yield from _parquet_row(where, done, batch.slice(index, 1), column, share, options)
    except (ArrowException, OSError) as error:
        raise ValueError(f"{path}: not readable as Parquet from row {done + 1} on ({error})") from None


def _parquet_row(
    where: str, number: int, batch: Any, column: str | None, size: float, options: InputOptions
) -> list[Row | BadRow]:
    try:
        (fields,) = batch.to_pylist()
        if isinstance(fields.get(column), bytes):  # some writers do not mark their strings as such
            fields[column] = fields[column].decode()
    except (ValueError, OverflowError) as error:
        return [BadRow(f"{where}: a value cannot be read ({error})", size)]
    return rows_of(where, number, fields, size, options)
