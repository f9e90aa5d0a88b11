"""CSV and other delimited text.

polars parses the file in place. Python's reader sees the first rows, and the rest only to name the
line of a fault, or to rewrite quoting that polars does not read, such as the inches of 5" nails.
"""

import csv
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from featsift.errors import InputError
from featsift.files import limits, numerals
from featsift.files.encoding import lines_of
from featsift.files.header import JUNK, ROWS_SEEN, find_header, has_text, without_empty_columns
from featsift.files.job import Job
from featsift.files.options import DELIMITERS
from featsift.files.spellings import MISSING

Schema = dict[str, type[pl.DataType]]
_LINE = pl.col("line")
_SAMPLE_CELLS = 200_000


@dataclass(frozen=True)
class _Layout:
    path: Path
    delimiter: str
    skip: int = 0  # lines above the first data row
    spaced: bool = False  # Spaces follow the delimiter, even before a quote.
    escape: str | None = None  # R writes a quote inside a cell as \".

    def any_line(self, *conditions: pl.Expr) -> tuple[bool, ...]:
        """For each condition, whether some line of data meets it."""
        lines = pl.scan_lines(self.path, glob=False).slice(self.skip)
        found = (condition.any().alias(str(n)) for n, condition in enumerate(conditions))
        return lines.select(found).collect().row(0)

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """Each record's first line and cells."""
        csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
        reader = csv.reader(
            lines_of(self.path),
            delimiter=self.delimiter,
            skipinitialspace=self.spaced,
            escapechar=self.escape,
            strict=True,
        )
        last = 0
        try:
            for cells in reader:
                yield last + 1, cells
                last = reader.line_num
        except csv.Error as error:
            if "field limit" in str(error):
                problem = f"a cell is past the limit of {limits.CELL_CHARACTERS:,} characters"
            else:
                problem = 'a quoted cell does not end at its closing quote; write "" for a quote'
            raise InputError(f"line {last + 1}: {problem}") from None


def read_delimited(path: Path, job: Job) -> pl.LazyFrame:
    """The cells. Unless they are to be copied, plain numbers are parsed on the way."""
    layout, regular = _sniff(path, job)
    records, size = [], 0
    for line, cells in layout.records():
        if has_text(cells):
            records.append((line, cells))
            size += len(cells)
        if len(records) >= 10 * ROWS_SEEN or (size >= _SAMPLE_CELLS and len(records) >= 10):
            break
        limits.check(len(cells), limits.COLUMNS, f"line {line}", "columns")
    names, first = find_header([cells for _, cells in records], job)
    if not records[first:]:
        raise InputError("the file has a header but no rows; if that is data, pass --no-header")
    layout = replace(layout, skip=records[first][0] - 1)
    sample = [cells for _, cells in records[first:] if len(cells) == len(names)]
    numbers, missing = _guess_numbers([] if job.copied else sample, names, job)
    frame = None
    if regular:
        with suppress(pl.exceptions.PolarsError):
            frame = _checked(layout, len(names), *_parse(layout, names, numbers, missing, job))
    if frame is None:
        frame, _ = _parse(_rewrite(layout, len(names), job), names, numbers, missing, job)
    return without_empty_columns(frame, job)


def _sniff(path: Path, job: Job) -> tuple[_Layout, bool]:
    """The dialect, and whether it is one that polars reads."""
    import clevercsv

    lines = [
        line[:1000] + line[1000:][-1:]
        for line in itertools.islice(filter(str.strip, lines_of(path)), 40)
    ]
    text = "".join(line.strip("\r\n ") + "\n" for line in lines)
    declared = re.match(r'"?sep=([,;\t|])"?\n', text)
    if not (mark := job.options.delimiter or (declared and declared[1])):
        text = re.sub(r"(?m)^.*\d  +-?\d.*", lambda aligned: " ".join(aligned[0].split()), text)
        # Spaces are a candidate if most lines have them and no other mark is on every line.
        share = {mark: [mark in line for line in text.splitlines()] for mark in ",;\t| "}
        spaces = 2 * sum(share.pop(" ")) > len(lines) and not any(map(all, share.values()))
        marks = [*share, " "] if spaces else [*share]
        dialect = text and clevercsv.Sniffer().sniff(re.sub(" +", " ", text), delimiters=marks)
        mark = (dialect and dialect.delimiter) or ","
    job.delimiter = mark
    job.note(f"{DELIMITERS.get(mark, repr(mark))}-separated")
    if mark == " ":
        cells = _LINE.str.extract_all(r'(?:"(?:\\.|[^"])*")+|\S+').list.join(" ")
        evened = pl.scan_lines(path, glob=False).select(cells)
        evened.sink_csv(path := job.scratch.file(), include_header=False, quote_style="never")
    spaced = mark != " " and bool(re.search(f'{re.escape(mark)} +"[^"]', text))
    escape = "\\" if re.search(r'\\"\w', text) else None
    regular = not (spaced or escape or any(line[-1] == "\r" for line in lines))
    return _Layout(path, mark, 0, spaced, escape), regular


def _guess_numbers(sample: list[list[str]], names: list[str], job: Job) -> tuple[Schema, list[str]]:
    """The columns whose first rows are plain numbers, and the spellings of missing among them."""
    text = pl.col("text")
    cells = pl.DataFrame(
        {"text": list(itertools.chain.from_iterable(sample))}, schema={"text": pl.String}
    ).with_columns(position=pl.int_range(pl.len()) % len(names))
    commas = cells["text"].str.contains("^[^a-zA-Z]*[0-9],[0-9]").any()
    whole = text.cast(pl.Int64, strict=False).is_not_null()
    fraction = text.str.contains("[.eE]")
    if commas or job.delimiter == ";":
        fraction &= ~text.str.contains(numerals.GROUPED_BY_POINT)
    columns = (
        cells.filter(~text.is_in(MISSING))
        .with_columns(plain=text.cast(pl.Float64, strict=False).is_not_null(), whole=whole)
        .with_columns(fraction=fraction & (job.options.decimal != ","))
        .group_by("position")
        .agg(pl.col("plain", "whole").all(), pl.col("fraction").any())
        .filter(pl.col("plain") & (pl.col("whole") | pl.col("fraction")))
    )
    schema: Schema = {
        names[position]: pl.Int64 if is_whole else pl.Float64
        for position, is_whole in columns.select("position", "whole").iter_rows()
        if names[position] not in job.options.categorical
    }
    return schema, cells.filter(text.is_in(MISSING), text != "")["text"].unique().to_list()


def _parse(
    layout: _Layout, names: list[str], numbers: Schema, missing: list[str], job: Job
) -> tuple[pl.LazyFrame, list[str]]:
    """The table with the boldest types that hold for all of it, and the words made null."""
    text: Schema = dict.fromkeys(names, pl.String)
    floats: Schema = {name: dtype for name, dtype in numbers.items() if dtype is pl.Float64}
    attempts = [(floats, missing), (floats, list(MISSING))] if floats else []

    def scan(schema: Schema, nulls: list[str]) -> pl.LazyFrame:
        return pl.scan_csv(
            layout.path,
            has_header=False,
            separator=layout.delimiter,
            skip_lines=layout.skip,
            schema=text | schema,
            null_values=nulls or None,
            glob=False,
        )

    # polars would read a late 007 as 7. A few integer columns are cheaper to check as text.
    if 8 * (len(numbers) - len(floats)) > len(text) and not _has_zero_padding(layout):
        attempts[:1] = [(numbers, missing)]
    for schema, nulls in attempts:
        with suppress(pl.exceptions.ComputeError):
            return job.hold(scan(schema, nulls)), nulls
    return job.hold(scan({}, [])), []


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
    marks = _LINE.str.replace_all('"[^"]*"', "").str.count_matches(layout.delimiter, literal=True)
    blank = _LINE.str.strip_chars(f'{JUNK}{layout.delimiter}"') == ""
    odd, has_blanks = layout.any_line((marks + 1 != width) & ~blank, blank)
    # A row of NA is data, but once its cells are null it looks like a blank one.
    if odd or (has_blanks and nulls):
        return None
    return frame.filter(filled) if has_blanks else frame


def _has_zero_padding(layout: _Layout) -> bool:
    mark = f"\\x{ord(layout.delimiter):02x}"
    code = f'[" ]?0[0-9]+"?({mark}|\r|$)'
    return any(layout.any_line(_LINE.str.contains(f"^{code}"), _LINE.str.contains(mark + code)))


def _rewrite(layout: _Layout, width: int, job: Job) -> _Layout:
    """A copy of the data rows in the form that polars expects, if each has the table's width."""
    with (copy := job.scratch.file()).open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, delimiter=layout.delimiter)
        for line, cells in layout.records():
            if line <= layout.skip or not has_text(cells):
                continue
            if len(cells) != width:
                raise InputError(
                    f"line {line} has {len(cells)} cell{'s' * (len(cells) != 1)} where the table "
                    f"has {width}; mend it, or check --delimiter (read as {layout.delimiter!r})"
                )
            writer.writerow(cells)
    return _Layout(copy, layout.delimiter)
