"""SPSS, Stata and SAS files, with their value labels and missing codes."""

from functools import partial
from pathlib import Path

import polars as pl

from featsift.errors import InputError
from featsift.files import limits
from featsift.files.job import Job


def read_labelled(path: Path, job: Job, kind: str) -> pl.LazyFrame:
    """The table. A column is read as its labels if every value in it has one."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError("SPSS, Stata and SAS files need: pip install pyreadstat") from None
    reader = getattr(pyreadstat, f"read_{kind}")
    read = partial(reader, path, output_format="polars", encoding=job.options.encoding)
    try:
        _, meta = read(metadataonly=True)
        limits.check_shape(meta.number_rows or 0, meta.number_columns)
        frame, meta = read()
        labels = meta.variable_value_labels
        # SAS keeps its labels in a catalogue beside the table.
        for catalogue in path.with_name("formats.sas7bcat"), path.with_suffix(".sas7bcat"):
            if kind == "sas7bdat" and catalogue.is_file():
                formats = pyreadstat.read_sas7bcat(catalogue, output_format="dict")[1].value_labels
                labels = {name: formats.get(key) for name, key in meta.variable_to_label.items()}
        if clocks := frame.select(pl.col(pl.Time)).columns:  # These wrap around at 24 hours.
            seconds, _ = read(usecols=clocks, disable_datetime_conversion=True)
            frame = frame.with_columns((s * 1e6).cast(pl.Duration("us")) for s in seconds)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"the {kind} file is damaged, or needs --encoding: {error}") from None
    for name, words in labels.items():
        codes = frame[name].replace("", None) if frame[name].dtype == pl.String else frame[name]
        if words and (found := sorted(codes.drop_nulls().unique())) and set(found) <= set(words):
            levels = [words[code] for code in found]
            ordered = meta.variable_measure.get(name) == "ordinal"
            dtype = pl.Enum([*dict.fromkeys(levels)]) if ordered else pl.Categorical()
            frame = frame.with_columns(codes.replace_strict(found, levels).cast(dtype))
        elif words:
            job.note("kept the codes of {}, since only some have labels", name)
    return frame.lazy()
