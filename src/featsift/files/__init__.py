"""Files in and out: tables are read as people save them, and written back as they were."""

from featsift.files.options import ReadOptions
from featsift.files.reading import Scan, Table, is_large, load, read_table, scan
from featsift.files.writing import copy_columns, write_csv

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
