import subprocess
import sys

PROGRAM = """
from numba.core import caching
caching.CacheImpl._locator_classes = []  # what numba finds where no folder can be written
import featsift as fs
print(round(fs.score([[1], [2], [4]], [1.5, 2.5, 4.5], "pearson").values[0], 9))
"""


def test_kernels_run_where_they_cannot_be_cached():
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True
    )
    assert done.stdout == "1.0\n"
