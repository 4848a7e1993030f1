"""The CSV's columns in Parquet, unrounded, with nulls for what was not seen."""

import json
from pathlib import Path

from kinesic.core.errors import KinesicError, needs_extra
from kinesic.core.version import check_version
from kinesic.results.base import Tracks
from kinesic.results.formats.known import Known
from kinesic.results.formats.npz import VERSION, about_in
from kinesic.results.formats.table import from_columns


def write(tracks: Tracks, path: Path) -> None:
    with needs_extra("parquet"):
        import pyarrow as arrow
        from pyarrow import parquet
    columns = {c.name: arrow.array(c.values, from_pandas=True) for c in tracks.columns()}
    header = json.dumps({"version": VERSION, "about": vars(tracks.about)})
    with open(path, "wb") as file:
        parquet.write_table(arrow.table(columns, metadata={"kinesic": header}), file)


def read(path: Path, known: Known) -> Tracks:
    with needs_extra("parquet"):
        import pyarrow as arrow
        from pyarrow import parquet
    try:
        with open(path, "rb") as file:
            table = parquet.ParquetFile(file).read()
        columns = {name: table[name].to_numpy() for name in table.column_names}
        about = known.about(path)
        if stored := (table.schema.metadata or {}).get(b"kinesic"):
            check_version(json.loads(stored)["version"], VERSION, path)
            about = about_in(json.loads(stored))
        files = columns.pop("file").tolist() if "file" in columns else None
        return from_columns(columns, files, about, path)
    except (arrow.ArrowException, OSError, KeyError, TypeError, ValueError) as error:
        raise KinesicError(f"{path} is not a Parquet file of tracks") from error
