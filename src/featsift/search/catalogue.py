"""The list of scores. Importing this module registers those that are searches, too."""

from featsift.scores.registry import METHODS, Method
from featsift.search import boruta, scores  # noqa: F401

FAMILIES = ("filter", "embedded", "wrapper")
SCOPES = ("moments", "ranks", "table")
TAKES = ("categories", "weights", "adjust", "sparse")
TARGETS = {"classification": "classes", "regression": "numbers", "count": "counts"}


def method_table() -> list[dict[str, str]]:
    """A row of text for each score, as `featsift methods` and the manual show them."""
    return [
        {
            "name": method.name,
            "family": method.family,
            "target": _targets(method),
            "takes": ", ".join(word for word in TAKES if getattr(method, word)),
            "what it measures": method.summary,
            "options": ", ".join(f"{name}={value!r}" for name, value in method.options.items()),
            "cost": method.cost,
            "source": method.reference,
        }
        for method in sorted(METHODS.values(), key=_place)
    ]


def _place(method: Method) -> tuple[int, int, str]:
    return FAMILIES.index(method.family), SCOPES.index(method.scope), method.function.__module__


def _targets(method: Method) -> str:
    words = [TARGETS.get(kind, kind) for kind in method.kinds]
    return ", ".join(words).replace("classes", "two " * method.ordered + "classes") or "none"
