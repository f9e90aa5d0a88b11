from featsift.models.estimator import Scorer, labels_of, weights_of


def score(fitted, data, scoring=None):
    """A fitted estimator's score on some rows, as the wrapper selectors take it."""
    return Scorer(scoring, labels_of(data), weights_of(data))(
        fitted.estimator, fitted.design.apply(data)
    )
