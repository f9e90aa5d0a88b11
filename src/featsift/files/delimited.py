"""CSV and other delimited text.

polars parses a well-formed file in place. It lets a short row pass and cannot say on which line
a fault is, so a file in doubt goes through the standard library's reader first, which names the
line or writes the rows again in the form that polars expects.
"""

import csv
import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from featsift.errors import InputError
from featsift.files import limits, numerals
from featsift.files.encoding import lines_of
from featsift.files.header import (
    JUNK,
    ROWS_SEEN,
    Header,
    find_header,
    has_text,
    without_empty_columns,
)
from featsift.files.options import DELIMITERS, ReadOptions
from featsift.files.source import Scratch
from featsift.files.spellings import MISSING

# Runs a query once and returns its result, from memory or from a temporary file.
Hold = Callable[[pl.LazyFrame], pl.LazyFrame]
Schema = dict[str, type[pl.DataType]]
_SAMPLE_CELLS = 200_000


@dataclass(frozen=True)
class _Layout:
    path: Path
    delimiter: str
    spaced: bool = False  # Spaces follow the delimiter, even before a quote.
    skip: int = 0  # lines above the first data row

    def parse(self, schema: Schema, missing: list[str] | None = None) -> pl.LazyFrame:
        return pl.scan_csv(
            self.path,
            has_header=False,
            separator=self.delimiter,
            skip_lines=self.skip,
            schema=schema,
            null_values=missing or None,
            glob=False,
        )

    def any_line(self, *conditions: pl.Expr) -> tuple[bool, ...]:
        """For each condition, whether some line of data meets it."""
        lines = pl.scan_lines(self.path, glob=False).slice(self.skip)
        found = (condition.any().alias(str(n)) for n, condition in enumerate(conditions))
        return lines.select(found).collect().row(0)

    def records(self) -> Iterator[tuple[int, int, list[str]]]:
        """Each record's first line, last line and cells."""
        csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
        reader = csv.reader(
            lines_of(self.path), delimiter=self.delimiter, skipinitialspace=self.spaced, strict=True
        )
        last = 0
        try:
            for cells in reader:
                yield last + 1, reader.line_num, cells
                last = reader.line_num
        except csv.Error as error:
            if "field limit" in str(error):
                problem = f"a cell is past the limit of {limits.CELL_CHARACTERS:,} characters"
            else:
                problem = 'a quoted cell does not end at its closing quote; write "" for a quote'
            raise InputError(f"line {last + 1}: {problem}") from None


def read_delimited(
    path: Path, options: ReadOptions, scratch: Scratch, notes: list[str], hold: Hold, verbatim: bool
) -> tuple[pl.LazyFrame, str]:
    """The cells and the delimiter. Unless ``verbatim``, plain numbers are parsed on the way."""
    layout, irregular = _sniff(path, options.delimiter)
    notes.append(f"{DELIMITERS.get(layout.delimiter, repr(layout.delimiter))}-separated")
    records = _first_records(layout)
    header = find_header([cells for *_, cells in records], options, notes)
    body = [record for record in records[header.body :] if has_text(record[2])]
    if not body:
        raise InputError(
            "the file has a header but no rows; if that line is data, pass --no-header"
        )
    layout = replace(layout, skip=body[0][0] - 1)
    sample = [cells for *_, cells in body if len(cells) == len(header.names)]
    numbers, missing = _guess_numbers([] if verbatim else sample, header.names, layout, options)

    frame = None
    if not irregular and len(sample) == len(body):
        with suppress(pl.exceptions.PolarsError):
            parsed, nulls = _parse(layout, header.names, numbers, missing, hold)
            frame = _checked(layout, len(header.names), parsed, nulls)
    if frame is None:
        regular = _rewrite(layout, header, len(body[0][2]), scratch)
        frame, _ = _parse(regular, header.names, numbers, missing, hold)
    return without_empty_columns(frame, header), layout.delimiter


def _sniff(path: Path, delimiter: str | None) -> tuple[_Layout, bool]:
    """The dialect, and whether it is one that polars does not read."""
    import clevercsv

    lines = (line for line in lines_of(path) if line.strip())
    first = list(itertools.islice(_within(lines, 1_000_000), 40))
    text = "".join(line[:1000].rstrip("\r\n") + "\n" for line in first)
    if delimiter is None and (declared := re.match(r'"?sep=([,;\t|])"?\n', text)):
        delimiter = declared[1]
    if delimiter is None:
        dialect = text and clevercsv.Sniffer().sniff(text, delimiters=list(",;\t|"))
        delimiter = (dialect and dialect.delimiter) or ","
    spaced = delimiter == " " or bool(re.search(f'{re.escape(delimiter)} +"[^"]', text))
    return _Layout(path, delimiter, spaced), spaced or any(line[-1] == "\r" for line in first)


def _within(lines: Iterator[str], characters: int) -> Iterator[str]:
    for line in lines:
        yield line
        if (characters := characters - len(line)) < 0:
            return


def _first_records(layout: _Layout) -> list[tuple[int, int, list[str]]]:
    """Enough records to find the header and guess the types: fewer where they are wide."""
    records, cells, rows = [], 0, 0
    for record in layout.records():
        records.append(record)
        if has_text(record[2]):
            limits.check(len(record[2]), limits.COLUMNS, f"line {record[0]}", "columns")
            cells, rows = cells + len(record[2]), rows + 1
        if rows >= 10 * ROWS_SEEN or (cells >= _SAMPLE_CELLS and rows >= 10):
            break
    return records


def _guess_numbers(
    sample: list[list[str]], names: list[str], layout: _Layout, options: ReadOptions
) -> tuple[Schema, list[str]]:
    """The columns whose first rows are plain numbers, and the spellings of missing among them."""
    text = pl.col("text")
    cells = pl.DataFrame(
        {"text": list(itertools.chain.from_iterable(sample))}, schema={"text": pl.String}
    ).with_columns(position=pl.int_range(pl.len()) % len(names))
    commas = cells["text"].str.contains("^[^a-zA-Z]*[0-9],[0-9]").any()
    whole = text.cast(pl.Int64, strict=False).is_not_null()
    fraction = text.str.contains("[.eE]")
    if commas or layout.delimiter == ";":
        fraction &= ~text.str.contains(numerals.GROUPED_BY_POINT)
    columns = (
        cells.filter(~text.is_in(MISSING))
        .with_columns(plain=text.cast(pl.Float64, strict=False).is_not_null(), whole=whole)
        .with_columns(fraction=fraction & (options.decimal != ","))
        .group_by("position")
        .agg(pl.col("plain", "whole").all(), pl.col("fraction").any())
        .filter(pl.col("plain") & (pl.col("whole") | pl.col("fraction")))
    )
    schema: Schema = {
        names[position]: pl.Int64 if is_whole else pl.Float64
        for position, is_whole in columns.select("position", "whole").iter_rows()
        if names[position] not in options.categorical
    }
    return schema, cells.filter(text.is_in(MISSING), text != "")["text"].unique().to_list()


def _parse(
    layout: _Layout, names: list[str], numbers: Schema, missing: list[str], hold: Hold
) -> tuple[pl.LazyFrame, list[str]]:
    """The table with the boldest types that hold for all of it, and the words made null."""
    text: Schema = dict.fromkeys(names, pl.String)
    floats: Schema = {name: dtype for name, dtype in numbers.items() if dtype is pl.Float64}
    attempts = [(floats, missing), (floats, list(MISSING))] if floats else []
    # polars would read a late 007 as 7. A few integer columns are cheaper to check as text.
    if 8 * (len(numbers) - len(floats)) > len(text) and not _has_zero_padding(layout):
        attempts[:1] = [(numbers, missing)]
    for schema, nulls in attempts:
        with suppress(pl.exceptions.ComputeError):
            return hold(layout.parse(text | schema, nulls)), nulls
    return hold(layout.parse(text)), []


def _checked(
    layout: _Layout, width: int, frame: pl.LazyFrame, nulls: list[str]
) -> pl.LazyFrame | None:
    """The table without its blank rows, or None if some row needs a closer look."""
    filled = pl.any_horizontal(
        pl.exclude(pl.String).is_not_null(), pl.col(pl.String).str.strip_chars(JUNK) != ""
    ).fill_null(False)
    # A short row and a blank one both end in an empty cell.
    if frame.select(pl.nth(width - 1)).select(filled.all()).collect().item():
        return frame
    line = pl.col("line")
    marks = line.str.replace_all('"[^"]*"', "").str.count_matches(layout.delimiter, literal=True)
    blank = line.str.strip_chars(f'{JUNK}{layout.delimiter}"') == ""
    odd, has_blanks = layout.any_line((marks + 1 != width) & ~blank, blank)
    # A row of NA is data, but once its cells are null it looks like a blank one.
    if odd or (has_blanks and nulls):
        return None
    return frame.filter(filled) if has_blanks else frame


def _has_zero_padding(layout: _Layout) -> bool:
    mark = f"\\x{ord(layout.delimiter):02x}"
    code = f'[" ]?0[0-9]+"?({mark}|\r|$)'
    line = pl.col("line")
    return any(layout.any_line(line.str.contains(f"^{code}"), line.str.contains(mark + code)))


def _rewrite(layout: _Layout, header: Header, first_width: int, scratch: Scratch) -> _Layout:
    """A copy of the data rows, each with as many cells as the header."""
    width = len(header.names)
    # A delimiter may end the header and not the rows, or the rows and not the header.
    named = width
    while named > first_width and header.names[named - 1] in header.unnamed:
        named -= 1
    copy = scratch.file()
    with copy.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, delimiter=layout.delimiter)
        for line, _, cells in layout.records():
            if line <= layout.skip or not has_text(cells):
                continue
            if not named <= len(cells) <= max(width, first_width) or has_text(cells[width:]):
                raise InputError(
                    f"line {line} has {len(cells)} cell{'s' * (len(cells) != 1)} where the table "
                    f"has {width} columns; mend the line, or check --delimiter "
                    f"(read as {layout.delimiter!r})"
                )
            writer.writerow(cells[:width] + [""] * (width - len(cells)))
    return _Layout(copy, layout.delimiter)
