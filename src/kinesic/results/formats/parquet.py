"""The CSV's columns in Parquet, unrounded, with nulls for what was not seen."""

import json
from pathlib import Path

from kinesic.core.channels import channel_from, schema_of
from kinesic.core.errors import KinesicError, needs_extra
from kinesic.core.version import check_version
from kinesic.results.formats.hints import ReadHints
from kinesic.results.formats.npz import VERSION
from kinesic.results.formats.table import columns_of, from_columns
from kinesic.results.metadata import Metadata
from kinesic.results.tracks import Tracks


def write(tracks: Tracks, path: Path) -> None:
    import pyarrow as arrow
    from pyarrow import parquet

    columns = {c.name: arrow.array(c.values, from_pandas=True) for c in columns_of(tracks)}
    channels = [{"schema": schema_of(channel)} for channel in tracks.channels]
    header = json.dumps(
        {"version": VERSION, "about": tracks.metadata.to_json(path), "channels": channels}
    )
    with open(path, "wb") as file:
        parquet.write_table(arrow.table(columns, metadata={"kinesic": header}), file)


def read(path: Path, hints: ReadHints) -> Tracks:
    with needs_extra("parquet"):
        import pyarrow as arrow
        from pyarrow import parquet
    try:
        with open(path, "rb") as file:
            table = parquet.ParquetFile(file).read()
        columns = {name: table[name].to_numpy() for name in table.column_names}
        metadata, channels = hints.metadata(path), []
        if stored := (table.schema.metadata or {}).get(b"kinesic"):
            header = json.loads(stored)
            check_version(header["version"], VERSION, path)
            metadata = Metadata.from_json(header["about"], path)
            channels = [channel_from(entry["schema"]) for entry in header.get("channels", ())]
        files = columns.pop("file").tolist() if "file" in columns else None
        return from_columns(columns, files, channels or hints.channels, metadata, path)
    except (
        arrow.ArrowException,
        OSError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
    ) as error:
        raise KinesicError(f"{path} is not a Parquet file of tracks") from error
