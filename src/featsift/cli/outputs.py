"""Handing over a result: on the terminal, and as the files that --out asks for."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from featsift.atomic import refuse_overwrite, whole_file
from featsift.cli.terminal import say
from featsift.errors import InputError


class Output(NamedTuple):
    """What --out and --json ask for, and the ``names`` of the files that a command writes."""

    folder: Path | None
    as_json: bool
    names: tuple[str, ...]

    def check(self, *inputs: str | None) -> None:
        """Refuse, before any work is done, a folder that cannot take the files."""
        if self.folder is None:
            return
        folder = self.folder.absolute()
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"--out: {str(nearest)!r} is not a folder that can be written to")
        for name in self.names:
            refuse_overwrite(self.folder / name, filter(None, inputs))

    def deliver(self, result: Any) -> None:
        """Print a result, and write its files even if nobody reads what is printed."""
        from featsift.cli.printing import show

        try:
            show(result, self.as_json)
        finally:
            if self.folder is not None:
                _write(result, self.folder, self.names)


def _write(result: Any, folder: Path, names: tuple[str, ...]) -> None:
    """No file appears until all are complete."""
    from featsift.files import write_csv

    with ExitStack() as files:
        for name in names:
            path = files.enter_context(whole_file(folder / name))
            if name.endswith(".csv"):
                write_csv(result.table, path)
            else:
                (result.report if name.endswith(".html") else result.save)(path)
    say(f"Wrote {', '.join(names)} in {os.fspath(folder)}")
