"""What the user may say about a file."""

from dataclasses import dataclass

from featsift.errors import InputError

DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}
_SPELLED = {name: mark for mark, name in DELIMITERS.items()} | {r"\t": "\t"}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Whatever is None is worked out from it; see `read_table`."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    header: bool | None = None
    sheet: str | int | None = None
    missing: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    transpose: bool | None = None
    join: str | None = None
    only: tuple[str, ...] | None = None  # just these columns, as far as the file has them

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is '.' or ',', not {self.decimal!r}")
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise InputError(f"--date-order is dmy, mdy or ymd, not {self.date_order!r}")
        if self.header is not None and not isinstance(self.header, bool):
            raise InputError(f"header is True, False or None, not {self.header!r}")
        if self.delimiter is not None:
            mark = _SPELLED.get(self.delimiter, str(self.delimiter))
            if len(mark.encode()) != 1 or mark in '"\r\n':
                raise InputError(f"--delimiter is one ASCII character or 'tab', not {mark!r}")
            object.__setattr__(self, "delimiter", mark)
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, TypeError, ValueError):
            raise InputError(f"--encoding {self.encoding!r} is unknown; try utf-8") from None


DEFAULTS = ReadOptions()
