import numba

import featsift.data.intake  # noqa: F401


def test_numba_code_that_belongs_to_no_module_still_compiles():
    made = {}
    exec("def double(x): return 2 * x", made)
    assert numba.njit(made["double"])(4) == 8
    assert numba.vectorize(made["double"])(4.0) == 8
