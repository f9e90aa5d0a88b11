"""The list of scores. Importing this module registers those that are searches, too."""

from featsift import scores
from featsift.scores.registry import METHODS
from featsift.search import boruta
from featsift.search import scores as searches

FAMILIES = [family.__name__ for family in (*scores.FAMILIES, searches, boruta)]
TARGETS = {"none": "none", "any": "any", "classes": "classes", "ordered": "numbers, two classes"}


def method_table() -> list[dict[str, str]]:
    """A row of text for each score, as `featsift methods` and the manual show them."""
    listed = sorted(METHODS.values(), key=lambda m: FAMILIES.index(m.function.__module__))
    return [
        {
            "name": method.name,
            "family": method.family,
            "target": TARGETS[method.target],
            "takes": ", ".join(
                word for word in ("categories", "weights", "sparse") if getattr(method, word)
            ),
            "what it measures": method.summary,
            "options": ", ".join(f"{name}={value!r}" for name, value in method.options.items()),
            "cost": method.cost,
            "source": method.reference,
        }
        for method in listed
    ]
