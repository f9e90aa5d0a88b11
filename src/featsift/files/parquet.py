"""Parquet files and folders, as pandas, Spark and Hive write them."""

import json
import re
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from featsift.errors import InputError
from featsift.files.job import Job
from featsift.files.unpacking import start_of

_LOGS = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json*", "Hudi": ".hoodie"}


def read_parquet(path: Path, job: Job) -> pl.LazyFrame:
    """The parts in order, with every column that any of them has, and without a pandas index."""
    files = _parts(path) if path.is_dir() else [path]
    stored = json.loads(pl.read_parquet_metadata(files[0]).get("pandas", "{}"))
    index = [name for name in stored.get("index_columns", ()) if isinstance(name, str)]
    if named := [name for name in index if not name.startswith("__index_level_")]:
        job.note("left out the pandas index {}", *named)
    parts = [pl.scan_parquet(file, glob=False, hive_partitioning=False) for file in files]
    if (keys := _partitions(path, files)) is not None:
        parts = [
            part.with_columns(
                pl.lit(key[n], key.dtype).alias(key.name)
                for key in keys
                if key.name not in part.collect_schema()
            )
            for n, part in enumerate(parts)
        ]
    return pl.concat(parts, how="diagonal_relaxed").select(
        ~pl.selectors.by_name(index, require_all=False)
    )


def _parts(folder: Path) -> list[Path]:
    files = [
        file
        for file in folder.rglob("*")
        if not re.search(r"(^|/)[._][^/=]*(/|$)|(^|/)\.", file.relative_to(folder).as_posix())
        and file.is_file()
        and (file.suffix.lower() in (".parquet", ".pq") or start_of(file, 4) == b"PAR1")
    ]
    for above in {folder, *(above for file in files for above in file.parents)}:
        if name := next((name for name, log in _LOGS.items() if any(above.glob(log))), None):
            raise InputError(
                f"{str(above)!r} is a table in {name} format, whose files include deleted rows; "
                "read it through its log (as polars.scan_delta does), or export it as Parquet"
            )
    if not files:
        raise InputError(f"{str(folder)!r} is a folder with no Parquet files; name a file")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(12), str(file)))


def _partitions(table: Path, files: list[Path]) -> pl.DataFrame | None:
    """For each file, the values that the folders inside the table give it, as in year=2026/."""
    pairs = (re.findall("([^/=]+)=([^/]*)/", file.relative_to(table).as_posix()) for file in files)
    keys = [{unquote(key): unquote(value) for key, value in found} for found in pairs]
    if not any(keys):
        return None
    text = pl.DataFrame(keys, infer_schema_length=None).write_csv().encode()
    unknown = "__HIVE_DEFAULT_PARTITION__"
    return pl.read_csv(text, null_values=unknown, try_parse_dates=True, infer_schema_length=None)
