"""What it takes to fit the caller's own estimator, as it is, on any subset of the columns."""
