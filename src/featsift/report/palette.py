"""The colours that the page and the pictures share, in a light theme and a dark one."""

INK = "#1d2733"
MUTED = "#5b6673"
FAINT = "#a3acb7"
RULE = "#e1e5ea"
ACCENT = "#1f6596"
CONTRAST = "#b4570f"
ALARM = "#b3261e"
PAPER = "#ffffff"
VIOLET = "#5b4a8a"

# Weak to strong, in ten steps. Text has the paper's colour from the step FIRST_STRONG on.
HEAT = (
    *("#f5f9fc", "#e5eff7", "#d2e4f1", "#bad6ea", "#9ec5e0"),
    *("#7fb0d4", "#5f9bc6", "#3577a8", "#235f8f", "#164770"),
)
DARK_HEAT = (
    *("#18212b", "#1a2a39", "#1c3449", "#1f405b", "#234d6e"),
    *("#275a81", "#2c6794", "#5ba0d1", "#82bae2", "#aed5f1"),
)
FIRST_STRONG = 7

# After Okabe and Ito's set, which people with colour blindness can tell apart.
CLASSES = (ACCENT, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#e3d534", VIOLET)

# The page's CSS variables, each with its light colour and its dark one.
THEME = {
    "ink": (INK, "#e4e9ef"),
    "muted": (MUTED, "#a2adb9"),
    "faint": (FAINT, "#66727f"),
    "rule": (RULE, "#2b343e"),
    "accent": (ACCENT, "#5c9ee0"),
    "contrast": (CONTRAST, "#f0a05a"),
    "alarm": (ALARM, "#ff8f85"),
    "alarm-wash": ("#fdf0ee", "#33191a"),
    "paper": (PAPER, "#13181e"),
    "wash": ("#f5f7f9", "#1c232b"),
    "violet": (VIOLET, "#a595d8"),
    **{f"heat{i}": pair for i, pair in enumerate(zip(HEAT, DARK_HEAT, strict=True))},
}
_VARIABLES = {light: f"var(--{name})" for name, (light, _) in THEME.items()}


def themed(colour: str) -> str:
    """A light colour as CSS that follows the page's theme."""
    return _VARIABLES.get(colour, colour)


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
