"""Files in and out: tables are read as people save them, and written back as they were."""

from featsift.files.options import ReadOptions
from featsift.files.reading import Table, load, read_table
from featsift.files.writing import copy_columns, write_csv

__all__ = ["ReadOptions", "Table", "copy_columns", "load", "read_table", "write_csv"]
