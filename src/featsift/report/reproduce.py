"""The command and the Python lines that repeat a run."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

from featsift.records import Comparison, Ranking, Run, Selection

WIDTH = 88
VERBS = {Selection: "select", Ranking: "rank", Comparison: "compare"}
_SAME_NAME = (
    *("target", "task", "positive", "event", "exposure"),
    *("method", "methods", "k", "tolerance", "fdr", "families", "costs", "budget", "test", "lists"),
    *("keep", "drop", "adjust", "categorical", "groups", "time", "repeats"),
    *("model", "scoring", "cv", "max_rows", "memory_limit", "seed"),
    *("encoding", "delimiter", "decimal", "date_order", "sheet", "missing", "header"),
    *("transpose", "join"),
)
FLAGS = {key: "--" + key.replace("_", "-") for key in _SAME_NAME}
FLAGS |= {"sample_weight": "--weights", "weights": "--method-weights"}
NAME_LISTS = ("keep", "drop", "categorical", "adjust")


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


def as_list(value: Any) -> list[Any]:
    """An option that takes one name or several, as a list."""
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _is_object(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_object, value))
    return isinstance(value, dict) and len(value) == 1 and isinstance(value.get("object"), str)


def _obstacle(run: Run) -> str:
    if run.source is None:
        return "the table came from memory, not from a file"
    keys = [
        key for key, value in (run.reading | run.options).items() if not _is_typable(key, value)
    ]
    return f"{', '.join(keys)} as given here can only be passed in Python" if keys else ""


def _is_typable(key: str, value: Any) -> bool:
    if key in NAME_LISTS:  # The command would take a position for a name.
        return all(isinstance(name, str) for name in as_list(value))
    return key in FLAGS and not _is_object(value)


def _command(verb: str, run: Run) -> str:
    source = str(run.source)
    if source.startswith("-") and source != "-":
        source = "./" + source
    given = {**run.reading, **run.options, "seed": run.seed}
    if isinstance(weights := given.get("weights"), dict):  # The flag takes the methods' order.
        methods = as_list(given.get("methods")) or list(weights)
        given |= {"methods": methods, "weights": [weights.get(name, 1) for name in methods]}
    if "positive" in given and run.classes:  # The file's own word, where True or 1 was given.
        given["positive"] = run.classes[-1]
    options = [*(("target", name) for name in run.targets or [run.target]), *given.items()]
    lines = [f"featsift {verb} {shlex.quote(source)}"]
    for word in (word for key, value in options for word in _flags(key, value)):
        if len(lines[-1]) + len(word) < WIDTH:
            lines[-1] += " " + word
        else:
            lines.append("    " + word)
    return " \\\n".join(lines)


def _flags(key: str, value: Any) -> list[str]:
    """An option as the shell should see it: once, once for each name, or not at all."""
    flag = FLAGS[key]
    if isinstance(value, bool) and key != "positive":
        return [flag] if value else [flag.replace("--", "--no-")] * (key != "transpose")
    if isinstance(value, dict):
        texts = [json.dumps(value, ensure_ascii=False)]
    elif isinstance(value, list | tuple) or key in NAME_LISTS:
        texts = [str(item) for item in as_list(value)]
        if any("," in text or text != text.strip() for text in texts):
            texts *= 2 if len(texts) == 1 else 1  # A flag given only once is split and trimmed.
        elif texts:
            texts = [",".join(texts)]
    elif key == "delimiter" and value == "\t":
        texts = ["tab"]  # A tab does not survive being pasted into a terminal.
    else:
        texts = [] if value is None else [str(value)]
    return [flag + ("=" if text.startswith("-") else " ") + shlex.quote(text) for text in texts]


def _python(verb: str, run: Run) -> str:
    options, target = run.options | {"random_state": run.seed}, repr(run.targets or run.target)
    lines, arguments = [], [repr(run.source), "..." if options.pop("y", None) else target]
    if run.source is None:
        lines.append("table, target = ..., ...  # as this run was given them")
        arguments = ["table", "target"]
    if run.reading:
        lines.insert(0, "from featsift.files import ReadOptions\n")
        lines.append(_call("reading = ReadOptions", [], run.reading))
        arguments.append("reading=reading")
    return "\n".join([*lines, _call(f"result = fs.{verb}", arguments, options)])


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
