"""CSV and other delimited text.

polars parses the file in place. Python's reader sees the first rows, and the rest only to name the
line of a fault, or to rewrite quoting that polars does not read, such as the inches of 5" nails.
"""

import csv
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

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


def read_delimited(path: Path, job: Job) -> pl.LazyFrame:
    """The cells. Unless they are to be copied, plain numbers are parsed on the way."""
    path, dialect = _sniff(path, job)
    records, starts, size = _records(path, dialect), {}, 0
    for line, cells in records:
        limits.check(len(cells), limits.COLUMNS, f"line {line}", "columns")
        starts[line], size = cells, size + len(cells)
        if len(starts) >= 10 * ROWS_SEEN or (size >= _SAMPLE_CELLS and len(starts) >= 10):
            break
    names, first = find_header([*starts.values()], job)
    if not (body := [*starts.items()][first:]):
        raise InputError("the file has a header but no rows; if that is data, pass --no-header")
    sample = [cells for _, cells in body if len(cells) == len(names)]
    if len(dialect) == 1:
        with suppress(pl.exceptions.PolarsError):
            frame = _parse(path, body[0][0] - 1, names, sample, job)
            if (checked := _without_blank_lines(frame, path, body[0][0] - 1, job)) is not None:
                return without_empty_columns(checked, job)
    with (copy := job.file()).open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, delimiter=job.delimiter)
        for line, cells in itertools.chain(body, records):
            if len(cells) != len(names):
                raise InputError(
                    f"line {line} has {len(cells)} cell{'s' * (len(cells) != 1)} where the table "
                    f"has {len(names)}; mend it, or check --delimiter (read as {job.delimiter!r})"
                )
            writer.writerow(cells)
    return without_empty_columns(_parse(copy, 0, names, sample, job), job)


def _sniff(path: Path, job: Job) -> tuple[Path, dict[str, Any]]:
    """The file, with any aligned columns closed up, and how it departs from standard CSV."""
    import clevercsv

    lines = list(itertools.islice(filter(str.strip, lines_of(path)), 40))
    text = "".join(line[:1000].strip("\r\n ") + "\n" for line in lines)
    declared = re.match(r'"?sep=([,;\t|])"?\n', text)
    if not (mark := job.options.delimiter or (declared and declared[1])):
        text = re.sub(r"(?m)^.*\d  +-?\d.*", lambda aligned: " ".join(aligned[0].split()), text)
        # Spaces are a candidate if no other mark parts the rows, quotes and 1,5 aside.
        rows = re.sub(r'"[^"\n]*"?|(?<!\S)-?\d+,\d+(?!\S)', "x", text).splitlines()[
            len(lines) // 2 :
        ]
        common = {mark for mark in DELIMITERS if 2 * sum(mark in row for row in rows) > len(rows)}
        marks = [mark for mark in DELIMITERS if mark != " " or common == {" "}]
        guess = text and clevercsv.Sniffer().sniff(re.sub(" +", " ", text), delimiters=marks)
        mark = (guess and guess.delimiter) or ","
    job.delimiter = mark
    job.note(f"{DELIMITERS.get(mark, repr(mark))}-separated")
    if mark == " ":
        cells = _LINE.str.extract_all(r'(?:"(?:\\.|[^"])*")+|\S+').list.join(" ")
        evened = pl.scan_lines(path, glob=False).select(cells)
        evened.sink_csv(path := job.file(), include_header=False, quote_style="never")
    dialect = {
        "delimiter": mark,
        "skipinitialspace": mark != " " and bool(re.search(f'{re.escape(mark)} +"[^"]', text)),
        "escapechar": re.search(r'\\"[\w ]', text) and "\\",  # R writes a quote in a cell as \".
        "lineterminator": any(line[-1] == "\r" for line in lines) and "\r",
    }
    return path, {name: value for name, value in dialect.items() if value}


def _records(path: Path, dialect: dict[str, Any]) -> Iterator[tuple[int, list[str]]]:
    """The first line and the cells of each record that is not blank."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    reader, line = csv.reader(lines_of(path), strict=True, **dialect), 1
    try:
        for cells in reader:
            if has_text(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f'line {line}: a quoted cell does not end at its closing quote; write "" for a quote'
        ) from None


def _parse(
    path: Path, skip: int, names: list[str], sample: list[list[str]], job: Job
) -> pl.LazyFrame:
    """The table with the boldest types that hold for all of it."""
    numbers, missing = _guess_numbers([] if job.copied else sample, names, job)
    floats: Schema = {name: dtype for name, dtype in numbers.items() if dtype is pl.Float64}
    attempts = [(floats, missing), (floats, list(MISSING))] if floats else []
    # polars would read a late 007 as 7. A few integer columns are cheaper to check as text.
    if 8 * (len(numbers) - len(floats)) > len(names):
        mark = f"\\x{ord(job.delimiter):02x}"
        code = f'[" ]?0[0-9]+"?({mark}|\r|$)'
        padded = _LINE.str.contains(f"^{code}") | _LINE.str.contains(mark + code)
        if not pl.scan_lines(path, glob=False).slice(skip).select(padded.any()).collect().item():
            attempts[:1] = [(numbers, missing)]
    text: Schema = dict.fromkeys(names, pl.String)
    scan = partial(
        pl.scan_csv, path, has_header=False, separator=job.delimiter, skip_lines=skip, glob=False
    )
    for schema, nulls in attempts:
        with suppress(pl.exceptions.ComputeError):
            return job.hold(scan(schema=text | schema, null_values=nulls or None))
    return job.hold(scan(schema=text))


def _guess_numbers(sample: list[list[str]], names: list[str], job: Job) -> tuple[Schema, list[str]]:
    """The columns whose first rows are plain numbers, and the spellings of missing among them."""
    text = pl.col("text")
    cells = pl.Series("text", list(itertools.chain.from_iterable(sample)), pl.String)
    fraction = text.str.contains("[.eE]") & (job.options.decimal != ",")
    if job.delimiter == ";" or cells.str.contains("^[^a-zA-Z]*[0-9],[0-9]").any():
        fraction &= ~text.str.contains(numerals.GROUPED_BY_POINT)
    plain, whole = (text.cast(t, strict=False).is_not_null().all() for t in (pl.Float64, pl.Int64))
    by_column = cells.to_frame().with_columns(n=pl.int_range(pl.len()) % len(names))
    columns = (
        by_column.filter(~text.is_in(MISSING))
        .group_by("n")
        .agg(whole=whole, real=plain & fraction.any())
    )
    schema: Schema = {
        names[position]: pl.Int64 if is_whole else pl.Float64
        for position, is_whole, is_real in columns.iter_rows()
        if (is_whole or is_real) and names[position] not in job.options.categorical
    }
    return schema, cells.filter(cells.is_in(MISSING) & (cells != "")).unique().to_list()


def _without_blank_lines(
    frame: pl.LazyFrame, path: Path, skip: int, job: Job
) -> pl.LazyFrame | None:
    """The table's own rows, or None unless each of them is one line of the table's width."""
    # polars lets a short row pass. It ends in an empty cell, as a blank row does.
    last = pl.last().cast(pl.String).str.strip_chars(JUNK).replace("", None)
    is_text = frame.collect_schema().dtypes()[-1] == pl.String
    if not frame.select((last if is_text else pl.last()).has_nulls()).collect().item():
        return frame
    bare = _LINE.str.replace_all('"[^"]*"', "")
    width = bare.str.count_matches(job.delimiter, literal=True) + 1
    blank = _LINE.str.replace_all('""', "").str.strip_chars(JUNK + job.delimiter) == ""
    odd = (width != len(frame.collect_schema())) | bare.str.contains('"', literal=True)
    lines = pl.scan_lines(path, glob=False).slice(skip).with_row_index()
    rows, blanks = lines.filter(blank | odd).select("index", blank).collect()
    return frame.filter(~pl.row_index().is_in(rows.implode())) if blanks.all() else None
