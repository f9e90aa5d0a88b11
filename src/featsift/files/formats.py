"""The cells of a file of any format, before their types are decided."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from featsift.atomic import PathLike
from featsift.errors import InputError
from featsift.files import arff, json_lines, libsvm, limits
from featsift.files.delimited import read_delimited
from featsift.files.encoding import as_utf8
from featsift.files.job import Job
from featsift.files.labelled import read_labelled
from featsift.files.parquet import read_arrow, read_parquet
from featsift.files.unpacking import locate, start_of
from featsift.files.workbook import read_workbook

_CSV, _SHEET = "delimited text", "a workbook"
Reader = Callable[[Path, Job], pl.LazyFrame]
# Each format's opening, since suffixes mislead: many an .xls file is text.
_BINARY: dict[str, tuple[str, Reader]] = {
    "Parquet": ("PAR1", read_parquet),
    "Arrow": ("ARROW1", read_arrow),
    "Arrow stream": ("\xff{4}", lambda path, _: pl.read_ipc_stream(path).lazy()),
    _SHEET: ("PK\x03\x04|\xd0\xcf\x11\xe0", read_workbook),
    "SPSS": (r"\$FL[23]", partial(read_labelled, kind="sav")),
    "Stata": ("<stata_dta>|[h-s][\x01\x02]\x01", partial(read_labelled, kind="dta")),
    "SAS": ("\0{12}\xc2\xea\x81\x60", partial(read_labelled, kind="sas7bdat")),
    "SAS transport": (r"HEADER RECORD\*{7}LIB", partial(read_labelled, kind="xport")),
}
_TEXT: dict[str, tuple[str, Reader]] = {
    "ARFF": (arff.OPENING, arff.read_arff),
    "JSON": (json_lines.OPENING, json_lines.read_json),
    "libsvm": (libsvm.OPENING, libsvm.read_libsvm),
    _CSV: ("", read_delimited),
}
_ONLY_FOR = {"sheet": [_SHEET], "delimiter": [_CSV], "header": [_CSV, _SHEET]}


def identify(source: PathLike, job: Job) -> tuple[Path, str]:
    """The file, unpacked and as UTF-8 if it is text, and its format."""
    path = locate(source, job)
    start = start_of(path, 32).decode("latin-1") if path.is_file() else "PAR1"
    if re.match("RD[XA][23]\n|X\n\0\0", start):
        raise InputError("the file is in R's own format; save the table with write.csv")
    kind = next((kind for kind in _BINARY if re.match(_BINARY[kind][0], start)), None)
    if kind is None:
        start = start_of(path := as_utf8(path, job), 1 << 20).decode("utf-8-sig", "replace")
        kind = next(kind for kind in _TEXT if re.match(_TEXT[kind][0], start + "\n"))
    for option, kinds in _ONLY_FOR.items():
        if getattr(job.options, option) is not None and kind not in kinds:
            raise InputError(f"--{option} is for {' or '.join(kinds)}, and the file is {kind}")
    job.typed = kind not in (_CSV, _SHEET, "JSON")
    return path, kind


def read_cells(path: Path, kind: str, job: Job) -> pl.LazyFrame:
    """Open an identified file. It stays on disk if it would take more than the memory limit."""
    if job.memory_limit and kind != "Parquet" and _loaded_bytes(path) <= job.memory_limit:
        job.memory_limit = None
    frame = (_BINARY | _TEXT)[kind][1](path, job)
    limits.check(len(frame.collect_schema()), limits.COLUMNS, "the table", "columns")
    if job.memory_limit and kind == "Parquet":
        sample, rows = frame.head(100).collect(), frame.select(pl.len()).collect().item()
        if sample.estimated_size() * rows <= job.memory_limit * sample.height:
            job.memory_limit = None
    if kind in (_SHEET, "ARFF", "libsvm", "SPSS", "Stata", "SAS", "SAS transport"):
        # These have one type for all numbers. Excel keeps 15 digits.
        x = pl.col(pl.Float64)
        whole = frame.select(((x == x.round()) & (x.abs() < 1e15)).all()).collect()
        frame = frame.cast({column.name: pl.Int64 for column in whole if column.item()})
    return frame


def _loaded_bytes(path: Path) -> float:
    """Scale up the start of a file, at eight bytes a cell or the file's own size."""
    start = start_of(path, 1 << 18)
    cells = max(map(start.count, (b",", b";", b"\t", b"|"))) + start.count(b"\n")
    return max(8 * cells / max(len(start), 1), 1) * path.stat().st_size
