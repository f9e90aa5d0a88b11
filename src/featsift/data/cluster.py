"""Reaching a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from featsift.errors import InputError

CONNECT_SECONDS = 4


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
