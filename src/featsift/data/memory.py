"""Memory: reading a limit, and refusing a job that cannot fit."""

import functools
import os
import re
from pathlib import Path

from featsift.errors import InputError

DEFAULT_LIMIT = 10**9
UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}


def parse_limit(limit: int | float | str | None) -> int:
    """Bytes, from a number or from text such as "500MB" or "2 GB"."""
    if limit is None:
        return DEFAULT_LIMIT
    match = re.fullmatch(r"(\d*\.?\d+)\s*([kmgt]?)i?b?", str(limit).strip().lower())
    if not match or float(match[1]) * UNITS[match[2]] < 1:
        raise InputError(f"memory_limit (--memory-limit) must be a size such as 2GB, not {limit!r}")
    return int(float(match[1]) * UNITS[match[2]])


def require_memory(needed: float, job: str) -> None:
    """Refuse a job that needs more than this process can have."""
    if needed > 0.7 * _machine_memory():
        raise InputError(
            f"{job} needs about {needed / 1e9:,.1f} GB, and this machine has "
            f"{_machine_memory() / 1e9:,.1f} GB. Use select's default method or a per-column "
            "score, which work a block at a time, or pass fewer columns or rows"
        )


@functools.cache
def _machine_memory() -> float:
    if not hasattr(os, "sysconf"):
        return float("inf")
    import resource

    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    container = Path("/sys/fs/cgroup/memory.max")
    if container.exists() and (text := container.read_text().strip()).isdigit():
        limits.append(int(text))
    return min(limit for limit in limits if limit > 0)
