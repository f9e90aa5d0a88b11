"""One reading of a file: what was asked, what was found on the way, and its temporary files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import polars as pl

from featsift.atomic import PathLike
from featsift.errors import InputError
from featsift.files.options import ReadOptions
from featsift.files.scratch import Scratch


@dataclass
class Job(Scratch):
    """What the stages of a reading share."""

    options: ReadOptions
    memory_limit: int | None = None  # None once the table is known to fit
    copied: list[str] | None = None  # the columns asked for, if they are to be copied as they are
    notes: dict[str, list[str]] = field(default_factory=dict)
    spellings: dict[str, tuple[str, str]] = field(default_factory=dict)
    typed: bool = False  # The format has types, so its text is meant as text.
    delimiter: str = ""  # of delimited text
    decimal: str = "."  # the mark of the numbers that were text
    headings: dict[str, str] = field(default_factory=dict)  # the cell above each column

    def __post_init__(self) -> None:
        super().__init__()

    def note(self, assumed: str, *columns: str) -> None:
        """Note an assumption. Any ``{}`` will list the columns that share it."""
        self.notes.setdefault(assumed, []).extend(columns)

    def hold(self, query: pl.LazyFrame, last: bool = False) -> pl.LazyFrame:
        """Run a query once, into memory or, if the table is large, into a Parquet file."""
        if self.memory_limit is None:
            return query.collect().lazy()
        # Several row groups are in flight at once, at 16 bytes or more a cell.
        rows = self.memory_limit // (256 * len(query.collect_schema()))
        path = self.file()
        query.sink_parquet(path, row_group_size=min(max(rows, 256), 100_000), compression="lz4")
        for step in {*self.folder.iterdir()} - {path} if last else ():
            step.unlink()
        return pl.scan_parquet(path, glob=False)


@contextmanager
def explained(action: str, path: PathLike, *errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint about a file into an InputError."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"cannot {action} a {type(path).__name__}; give the path of a file")
    errors += (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
    try:
        yield
    except errors as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"cannot {action} {os.fspath(path)!r}: {reason}") from error
