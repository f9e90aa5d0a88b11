"""Dask: reaching a cluster, and taking its DataFrames as input."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from featsift.errors import InputError

CONNECT_SECONDS = 4


class _Folder:
    """A temporary folder that is removed with this object, or at exit."""

    def __init__(self, parent: str | None) -> None:
        self.path = tempfile.mkdtemp(prefix="featsift-", dir=parent)
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def spill(frame: Any) -> tuple[Any, object]:
    """Write a Dask DataFrame to Parquet, since methods read by column and Dask holds it by row.

    Returns a polars query of the files, and the object that keeps them alive.
    """
    import dask
    import polars as pl

    folder = _Folder(dask.config.get("temporary-directory", None))
    frame.rename(columns=str).to_parquet(
        folder.path, write_index=False, name_function="{:09}.parquet".format
    )
    return pl.scan_parquet(folder.path), folder


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Run the block's parallel work on the Dask cluster at this address, if there is one."""
    if address is None:
        yield
        return
    import joblib

    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask: install featsift with its `dask` extra"
        ) from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address!r} (--scheduler): {error}"
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=3 * CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(f"the Dask scheduler at {address!r} has no workers") from error
        with joblib.parallel_config(backend="dask"):
            yield
