"""The columns that some part of an estimator receives."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from featsift.errors import InputError, listed, unknown
from featsift.lazy import lazy
from featsift.models.own.nesting import fresh


@dataclass(eq=False)
class Columns:
    """Columns by name, in order. A name recurs for a category's indicators, or for a shadow.

    ``rows`` gives an X and a y of them, and is called only to learn what a transformer puts out.
    ``roles`` are those that the caller may or may not have counted, being groups, time or weights.
    """

    given: list[str] | None
    rows: Callable[[], tuple[Any, Any]] | None = None
    roles: Collection[str] = ()
    after: tuple[Columns, Any] | None = None
    children: dict[str, Columns] = field(default_factory=dict)

    @lazy
    def names(self) -> list[str]:
        if self.given is not None:
            return self.given
        assert self.after is not None
        parent, step = self.after
        if _keeps_columns(step):
            return parent.names
        fitted, X, _ = self._fitted
        inputs = list(getattr(fitted, "feature_names_in_", distinct(parent.names)))
        try:
            outputs = fitted.get_feature_names_out(inputs)
        except AttributeError as error:
            if X.shape[1] == len(inputs):
                return parent.names
            raise InputError(
                f"a later step counts the columns that {type(step).__name__} puts out, which "
                "needs its get_feature_names_out"
            ) from error
        own = dict(zip(inputs, parent.names, strict=True))
        return [own.get(name, name) for name in outputs]

    @lazy
    def _fitted(self) -> tuple[Any, Any, Any]:
        assert self.after is not None
        (X, y), fitted = self.after[0].table(), fresh(self.after[1])
        return fitted, fitted.fit_transform(X, y), y

    def table(self) -> tuple[Any, Any]:
        if self.after is not None:
            return self._fitted[1:]
        if self.rows is None:
            raise InputError(
                "the model's last step counts the columns that its Pipeline puts out, which cannot "
                "be followed here; name them instead, or leave the constraint out"
            )
        return self.rows()

    def through(self, key: str, step: Any) -> Columns:
        """What a transformer makes of these."""
        roles = self.roles if _keeps_columns(step) else ()
        return self.children.setdefault(key, Columns(None, roles=roles, after=(self, step)))

    def some(self, key: str, names: list[str], labels: Any) -> Columns:
        """Those that these labels pick from the table, under these names."""
        from sklearn.utils import _safe_indexing

        def rows() -> tuple[Any, Any]:
            X, y = self.table()
            return _safe_indexing(X, labels, axis=1), y

        return self.children.setdefault(key, Columns(names, rows))

    def forget_rows(self) -> None:
        """Keep only the names that have been worked out."""
        self.rows = None
        self.__dict__.pop("_fitted", None)
        for child in self.children.values():
            child.forget_rows()

    def places(self, names: Sequence[str]) -> list[int]:
        """Where these names are, in their order. Those that are not here are left out."""
        found: dict[str, list[int]] = {}
        for j, name in enumerate(self.names):
            found.setdefault(name, []).append(j)
        return [j for name in names for j in found.get(name, ())]

    def name(self, label: Any, option: str) -> str:
        """The column that an option means by a name or a position."""
        if not isinstance(label, numbers.Integral):
            # A transformer's names may depend on the rows, so only the table's are checked.
            if self.given is not None and label not in self.names:
                raise unknown(f"the model's {option}: column", label, self.names)
            return str(label)
        if not -len(self.names) <= int(label) < len(self.names):
            raise InputError(
                f"the model's {option} counts to column {label}, but there are {len(self.names)}"
            )
        name, features = self.names[int(label)], self._features
        if self.roles and features[int(label) :][:1] != [name]:
            raise InputError(
                f"the model's {option} counts to column {label}, which depends on whether "
                f"{listed(self.roles)} is counted; give the columns by name"
            )
        return name

    def paired(self, values: Sequence[Any] | np.ndarray, option: str) -> dict[str, Any]:
        """An option that has a value for each column, by name."""
        for names in (self._features, self.names):
            if len(names) == len(values):
                return dict(zip(names, values, strict=True))
        raise InputError(
            f"the model's {option} has {len(values)} entries for {len(self._features)} columns "
            f"({listed(self._features)}); give one for each, or give them by name"
        )

    @lazy
    def _features(self) -> list[str]:
        return [name for name in self.names if name not in self.roles]


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with a number after each that recurs."""
    first: dict[str, int] = {}
    return [
        name if first.setdefault(name, j) == j else f"{name}#{j}" for j, name in enumerate(names)
    ]


def _keeps_columns(step: Any) -> bool:
    from sklearn.base import OneToOneFeatureMixin

    return isinstance(step, OneToOneFeatureMixin) and type(step).__name__ != "TargetEncoder"
