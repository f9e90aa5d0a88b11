"""scikit-learn's estimator checks, as one call for any selector."""

import warnings

from sklearn.utils.estimator_checks import check_estimator


def assert_passes_estimator_checks(selector, expected_failures=None):
    """Run every check. ``expected_failures`` maps a check's name to why it must fail."""
    expected = expected_failures or {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        results = check_estimator(selector, expected_failed_checks=expected, on_fail=None)
    failed = [
        f"{result['check_name']}: {result['exception']!r}"
        for result in results
        if result["status"] == "failed"
    ]
    assert not failed, "\n".join(failed)
    excused = {result["check_name"] for result in results if result["status"] == "xfail"}
    assert excused == set(expected), f"these pass after all: {set(expected) - excused}"
