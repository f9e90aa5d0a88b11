"""Parquet files and folders, and Arrow files, as pandas, Spark and Hive write them."""

import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from featsift.errors import InputError, listed
from featsift.files.job import Job
from featsift.files.unpacking import start_of

_HIDDEN = re.compile(r"(^|/)(\.|_[^/=]*(/|$))")  # but _key=1 is a partition
_LOGS = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json*", "Hudi": ".hoodie"}


def read_parquet(path: Path, job: Job) -> pl.LazyFrame:
    """The parts in order, with every column that any of them has, and without a pandas index."""
    files = _parts(path) if path.is_dir() else [path]
    keys, parts = _partitions(path, files), []
    for n, file in enumerate(files):
        part = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        absent = (key for key in keys if key.name not in part.collect_schema())
        parts.append(part.with_columns(pl.lit(key[n], key.dtype).alias(key.name) for key in absent))
    stored = json.loads(pl.read_parquet_metadata(files[0]).get("pandas", "{}"))
    table = pl.concat(parts, how="diagonal_relaxed")
    return _as_pandas_had_it(table, stored, partial(_parquet_batches, files), job)


def read_arrow(path: Path, job: Job) -> pl.LazyFrame:
    """An Arrow file. Only pyarrow, through which pandas writes one, shows what pandas noted."""
    table = pl.scan_ipc(path, glob=False)
    table.collect_schema()  # polars has the clearer words for a broken file
    if not find_spec("pyarrow"):
        return table.select(pl.exclude("^__index_level_[0-9]+__$"))
    from pyarrow import feather, ipc

    with ipc.open_file(path) as file:
        stored = file.schema.pandas_metadata or {}
    return _as_pandas_had_it(
        table, stored, lambda name: feather.read_table(path, [name]).to_batches(), job
    )


def _as_pandas_had_it(
    table: pl.LazyFrame, stored: dict[str, Any], batches: Callable[[str], Iterable[Any]], job: Job
) -> pl.LazyFrame:
    """Without its index, and with the order of ordered categories, which polars does not read."""
    index = [name for name in stored.get("index_columns", ()) if isinstance(name, str)]
    if named := [name for name in index if not name.startswith("__")]:
        job.note("left out the pandas index {}", *named)
    table = table.drop(index, strict=False)
    ordered = [c["name"] for c in stored.get("columns", ()) if (c["metadata"] or {}).get("ordered")]
    labels = [name for name in ordered if table.collect_schema().get(name) == pl.Categorical]
    if labels and not find_spec("pyarrow"):
        raise InputError(f"the order of the levels of {listed(labels)} needs: pip install pyarrow")
    levels = {n: [v for batch in batches(n) for v in batch[0].dictionary.tolist()] for n in labels}
    return table.cast({name: pl.Enum([*dict.fromkeys(own)]) for name, own in levels.items()})


def _parquet_batches(files: list[Path], name: str) -> Iterable[Any]:
    from pyarrow.parquet import ParquetFile

    return (batch for file in files for batch in ParquetFile(file).iter_batches(columns=[name]))


def _parts(folder: Path) -> list[Path]:
    inside = (file for file in folder.rglob("*") if file.is_file())
    shown = (file for file in inside if not _HIDDEN.search(file.relative_to(folder).as_posix()))
    files = [f for f in shown if f.suffix == ".parquet" or start_of(f, 4) == b"PAR1"]
    for above in {folder, *(above for file in files for above in file.parents)}:
        if name := next((name for name, log in _LOGS.items() if any(above.glob(log))), None):
            raise InputError(
                f"{str(above)!r} is a table in {name} format, whose files include deleted rows; "
                "read it through its log (as polars.scan_delta does), or export it as Parquet"
            )
    if not files:
        raise InputError(f"{str(folder)!r} is a folder with no Parquet files; name a file")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(12), str(file)))


def _partitions(table: Path, files: list[Path]) -> pl.DataFrame:
    """For each file, the values that the folders inside the table give it, as in year=2026/."""
    pairs = (re.findall("([^/=]+)=([^/]*)/", file.relative_to(table).as_posix()) for file in files)
    keys = [{unquote(key): unquote(value) for key, value in found} for found in pairs]
    if not any(keys):
        return pl.DataFrame()
    text = pl.DataFrame(keys, infer_schema_length=None).write_csv().encode()
    unknown = "__HIVE_DEFAULT_PARTITION__"
    return pl.read_csv(text, null_values=unknown, try_parse_dates=True, infer_schema_length=None)
