"""The colours that the page and the pictures share."""

INK = "#1d2733"
MUTED = "#5b6673"
FAINT = "#a3acb7"
RULE = "#e1e5ea"
ACCENT = "#1f6596"
CONTRAST = "#b4570f"

# Light to dark, in ten steps. Text is white from the step FIRST_DARK on.
HEAT = (
    *("#f5f9fc", "#e5eff7", "#d2e4f1", "#bad6ea", "#9ec5e0"),
    *("#7fb0d4", "#5f9bc6", "#3577a8", "#235f8f", "#164770"),
)
FIRST_DARK = 7

# After Okabe and Ito's set, which people with colour blindness can tell apart.
CLASSES = (ACCENT, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#e3d534", "#5b4a8a")


def shade(value: float) -> int:
    """The step of HEAT for a value from 0 to 1."""
    return int(min(max(value * len(HEAT), 0), len(HEAT) - 1))


def class_key(classes: list[str]) -> list[tuple[str, str]]:
    """A label and a colour for each class. Those past the last colour share one entry."""
    key = list(zip(classes, CLASSES, strict=False))
    rest = classes[len(key) :]
    if rest:
        key.append((rest[0] if len(rest) == 1 else f"{len(rest):,} others", FAINT))
    return key
