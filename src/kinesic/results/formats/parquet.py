"""The CSV's columns in Parquet, unrounded, with nulls for what was not seen."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kinesic.core.blocks import blocks_of_cells
from kinesic.core.channels import channel_from, schema_of
from kinesic.core.errors import KinesicError, needs_extra
from kinesic.core.version import check_version
from kinesic.io.table import Column
from kinesic.results.formats.hints import ReadHints
from kinesic.results.formats.npz import VERSION, version_for
from kinesic.results.formats.table import Columns, columns_of, from_column_blocks
from kinesic.results.metadata import Metadata
from kinesic.results.tracks import Tracks

_CELLS_IN_A_ROW_GROUP, _CELLS_READ_AT_ONCE = 1 << 23, 1 << 20
_MOST_COLUMNS_WITH_DICTIONARIES = 100
"""Measurements do not repeat, so in a wide table dictionaries only cost time and space."""


def write(tracks: Tracks, path: Path) -> None:
    import pyarrow as arrow
    from pyarrow import parquet

    channels = [{"schema": schema_of(channel)} for channel in tracks.channels]
    version, about = version_for(tracks.channels), tracks.metadata.to_json(path)
    metadata = {"kinesic": json.dumps({"version": version, "about": about, "channels": channels})}

    def table_of(columns: list[Column]) -> arrow.Table:
        arrays = {column.name: arrow.array(column.values, from_pandas=True) for column in columns}
        return arrow.table(arrays, metadata=metadata)

    schema = table_of(columns_of(tracks, slice(1))).schema
    options = {"use_dictionary": len(schema) <= _MOST_COLUMNS_WITH_DICTIONARIES}
    with open(path, "wb") as file, parquet.ParquetWriter(file, schema, **options) as writer:
        for rows in blocks_of_cells(len(tracks.row_frame), len(schema), _CELLS_IN_A_ROW_GROUP):
            writer.write_table(table_of(columns_of(tracks, rows)))


def read(path: Path, hints: ReadHints) -> Tracks:
    with needs_extra("parquet"):
        import pyarrow as arrow
        from pyarrow import parquet
    try:
        with open(path, "rb") as file:
            stored = parquet.ParquetFile(file, pre_buffer=False, buffer_size=1 << 16)
            metadata, channels = hints.metadata(path), []
            if text := (stored.schema_arrow.metadata or {}).get(b"kinesic"):
                header = json.loads(text)
                check_version(header["version"], VERSION, path)
                metadata = Metadata.from_json(header["about"], path)
                channels = [channel_from(entry["schema"]) for entry in header.get("channels", ())]
            return from_column_blocks(
                _column_blocks_in(stored), channels or hints.channels, metadata, path, hints
            )
    except (
        arrow.ArrowException,
        OSError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
    ) as error:
        raise KinesicError(f"{path} is not a Parquet file of tracks") from error


def _column_blocks_in(stored: Any) -> Iterator[Columns]:
    names = stored.schema_arrow.names
    rows = _CELLS_READ_AT_ONCE // (len(names) + 1) + 1
    for group in range(stored.num_row_groups):
        for batch in stored.iter_batches(rows, [group], use_threads=False):
            arrays = (column.to_numpy(zero_copy_only=False) for column in batch.columns)
            yield dict(zip(names, arrays, strict=True))
