import os
import subprocess
import sys

import numba

import featsift.data.intake  # noqa: F401


def test_numba_code_that_belongs_to_no_module_still_compiles():
    made = {}
    exec("def double(x): return 2 * x", made)
    assert numba.njit(made["double"])(4) == 8
    assert numba.vectorize(made["double"])(4.0) == 8


PROGRAM = """
import numpy as np
import featsift as fs
rng = np.random.default_rng(0)
X = rng.normal(size=(600, 24))
y = X[:, 3] + X[:, 11] ** 2 + rng.normal(0, 0.3, 600)
print(fs.select(X, y, cv=3).to_json())
for method in "distance_correlation", "conditional":
    print(fs.score(X, y, method).values.tolist())
"""


def test_the_run_that_compiles_gives_the_same_digits_as_later_ones(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", PROGRAM]
    first = subprocess.check_output(command, env=environment)
    assert list(tmp_path.rglob("*.nbc"))
    assert subprocess.check_output(command, env=environment) == first
