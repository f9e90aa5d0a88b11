"""Writing a selection's columns, and featsift's own result tables."""

import os
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import polars as pl

from featsift.atomic import PathLike, refuse_overwrite, whole_file
from featsift.errors import InputError, listed
from featsift.files.formats import identify
from featsift.files.job import Job, explained
from featsift.files.options import DEFAULTS, ReadOptions
from featsift.files.reading import assemble
from featsift.files.survey import exactly
from featsift.files.xlsx import write_xlsx

_DELIMITERS = {".csv": ",", ".csv.gz": ",", ".tsv": "\t", ".tsv.gz": "\t"}
_SUFFIXES = (*_DELIMITERS, ".parquet", ".xlsx")
_MEMORY_LIMIT = 1 << 27


def copy_columns(
    source: PathLike,
    destination: PathLike,
    names: Iterable[str],
    options: ReadOptions = DEFAULTS,
    *,
    optional: Iterable[str] = (),
) -> tuple[int, list[str]]:
    """Copy the columns ``names``, then those of ``optional`` that exist, in that order.

    Every row is kept and cells stay as the user had them. The destination's suffix gives its
    format. Returns the number of rows and the columns that were written.
    """
    target, names = os.fspath(destination), list(names)
    if not (suffix := next((end for end in _SUFFIXES if target.lower().endswith(end)), None)):
        raise InputError(f"cannot write {target!r}: --out must end in {listed(_SUFFIXES)}")
    inputs = [Path(path).expanduser().resolve() for path in (source, options.join) if path]
    refuse_overwrite(destination, inputs)
    if {*inputs} & {*Path(target).resolve().parents}:
        raise InputError(f"{target!r} is inside the input folder; choose another --out")
    wanted = list(dict.fromkeys([*names, *optional]))
    job = Job(options, _MEMORY_LIMIT, copied=wanted)
    with explained("read", source), closing(job):
        frame = assemble(*identify(source, job), job, verbatim=suffix in _DELIMITERS)
        present = frame.collect_schema()
        if absent := [name for name in names if name not in present]:
            raise InputError(
                f"{os.fspath(source)!r} lacks {listed(absent, len(absent))}; "
                f"its columns are {listed(present, 30)}"
            )
        columns = [name for name in wanted if name in present]
        frame = frame.select(exactly(*columns))
        rows = frame.select(pl.len()).collect().item()
        with explained("write", destination), whole_file(destination) as path:
            if suffix == ".xlsx":
                write_xlsx(frame, rows, path)
            elif suffix == ".parquet":
                frame.sink_parquet(path)
            else:
                _write_delimited(frame, columns, path, suffix)
    return rows, columns


def write_csv(frame: pl.DataFrame, path: PathLike) -> None:
    """Write a result table that Excel opens with the right characters and with no formulas."""

    def defused(text: pl.Expr) -> pl.Expr:
        return text.str.replace(r"^\s*[=+\-@]", "'$0")

    with explained("write", path), whole_file(path) as scratch:
        names = pl.DataFrame({"name": frame.columns}).select(defused(pl.col("name")))["name"]
        safe = frame.with_columns(pl.col(pl.List(pl.String)).list.join("; ")).with_columns(
            defused(pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String))
        )
        safe.columns = names.to_list()
        scratch.write_text(safe.write_csv(), encoding="utf-8-sig", newline="")


def _write_delimited(frame: pl.LazyFrame, columns: list[str], path: Path, suffix: str) -> None:
    frame.with_columns(pl.col(pl.Duration).dt.total_seconds(fractional=True)).sink_csv(
        path,
        separator=_DELIMITERS[suffix],
        compression="gzip" if suffix.endswith(".gz") else "uncompressed",
        check_extension=False,
        include_bom=not "".join(columns).isascii(),  # Excel needs it to show such names.
        null_value='""' if len(columns) == 1 else "",  # Readers skip a blank line.
    )
