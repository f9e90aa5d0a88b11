"""Files in and out: tables are read as people save them, and written back as they were."""

from featsift.data.files.options import ReadOptions
from featsift.data.files.reading import Scan, Table, is_large, load, read_table, scan
from featsift.data.files.writing import copy_columns, write_csv

__all__ = [
    "ReadOptions",
    "Scan",
    "Table",
    "copy_columns",
    "is_large",
    "load",
    "read_table",
    "scan",
    "write_csv",
]
