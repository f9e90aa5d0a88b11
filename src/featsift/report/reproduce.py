"""The command and the Python lines that repeat a run."""

import shlex
from dataclasses import dataclass
from typing import Any

from featsift.records import Comparison, Ranking, Run, Selection

WIDTH = 88
VERBS = {Selection: "select", Ranking: "rank", Comparison: "compare"}
_SAME_NAME = (
    *("method", "k", "tolerance", "keep", "drop", "model", "scoring", "cv", "task", "groups"),
    *("time", "categorical", "methods", "memory_limit", "max_rows", "target", "seed"),
    *("encoding", "delimiter", "decimal", "date_order", "sheet", "missing", "header"),
    *("positive", "event", "exposure", "repeats", "adjust", "budget", "test", "fdr"),
    *("transpose", "join"),
)
FLAGS = {key: "--" + key.replace("_", "-") for key in _SAME_NAME}
FLAGS |= {"sample_weight": "--weights", "weights": "--method-weights"}


@dataclass(frozen=True)
class Recipe:
    """How to repeat a run. Where ``command`` is None, ``obstacle`` says why."""

    command: str | None
    obstacle: str
    call: str

    @property
    def python(self) -> str:
        return f"import featsift as fs\n\n{self.call}"


def recipe(result: Selection | Ranking | Comparison, run: Run | None = None) -> Recipe:
    """The recipe for a result, or for a changed ``run`` of the call that made it."""
    verb, run = next(VERBS[kind] for kind in VERBS if isinstance(result, kind)), run or result.run
    obstacle = _obstacle(run)
    return Recipe(None if obstacle else _command(verb, run), obstacle, _python(verb, run))


def _is_object(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_object, value))
    return isinstance(value, dict) and "object" in value


def _obstacle(run: Run) -> str:
    if run.source is None:
        return "the table came from memory, not from a file"
    given = run.reading | run.options
    keys = [key for key, value in given.items() if key not in FLAGS or _is_object(value)]
    return f"{', '.join(keys)} as given here can only be passed in Python" if keys else ""


def _command(verb: str, run: Run) -> str:
    source = str(run.source)
    if source.startswith("-") and source != "-":
        source = "./" + source
    given = {"target": run.target, **run.reading, **run.options, "seed": run.seed}
    if isinstance(weights := given.get("weights"), dict):  # The flag takes the methods' order.
        methods = given.get("methods") or list(weights)
        methods = [methods] if isinstance(methods, str) else methods
        given |= {"methods": methods, "weights": [weights.get(name, 1) for name in methods]}
    words = [word for key, value in given.items() for word in _flags(FLAGS[key], value)]
    lines = [f"featsift {verb} {shlex.quote(source)}"]
    for word in words:
        if len(lines[-1]) + len(word) < WIDTH:
            lines[-1] += " " + word
        else:
            lines.append("    " + word)
    return " \\\n".join(lines)


def _flags(flag: str, value: Any) -> list[str]:
    """An option as the shell should see it: once, once for each name, or not at all."""
    if isinstance(value, bool):
        return [flag if value else flag.replace("--", "--no-")]
    if isinstance(value, str) and flag in ("--keep", "--drop", "--categorical", "--adjust"):
        value = [value]
    if isinstance(value, list | tuple):
        texts = [str(item) for item in value]
        if any("," in text or text != text.strip() for text in texts):
            texts *= 2 if len(texts) == 1 else 1  # A flag given only once is split and trimmed.
        elif texts:
            texts = [",".join(texts)]
    elif flag == "--delimiter" and value == "\t":
        texts = ["tab"]  # A tab does not survive being pasted into a terminal.
    else:
        texts = [] if value is None else [str(value)]
    return [flag + ("=" if text.startswith("-") else " ") + shlex.quote(text) for text in texts]


def _python(verb: str, run: Run) -> str:
    if run.source is None:
        target, reading = "target", "table, target = ..., ...  # as this run was given them"
    else:
        target = repr(run.target)
        reading = _call("table = fs.read_table", [repr(run.source)], run.reading)
    options = run.options | {"random_state": run.seed}
    target = "..." if options.pop("y", None) and run.source else target
    running = _call(f"result = fs.{verb}", ["table", target], options)
    return f"{reading}\n{running}"


def _call(head: str, positional: list[str], keywords: dict[str, Any]) -> str:
    """A call on one line if it fits. An object is left as ``...``, with its description."""
    arguments = [(text, "") for text in positional]
    for key, value in keywords.items():
        if _is_object(value):
            described = value["object"] if isinstance(value, dict) else value
            arguments.append((f"{key}=...", "  # " + " ".join(str(described).split())))
        else:
            arguments.append((f"{key}={value!r}", ""))
    line = f"{head}({', '.join(text for text, _ in arguments)})"
    if len(line) <= WIDTH and not any(comment for _, comment in arguments):
        return line
    return "\n".join([f"{head}(", *(f"    {text},{comment}" for text, comment in arguments), ")"])
