"""The manual's code runs, each page from top to bottom in a copy of the examples."""

import inspect
import re
import runpy
import shlex
import shutil
from pathlib import Path
from unittest import mock

import matplotlib
import pytest

import featsift as fs
from docs import method_table
from featsift.cli import run
from featsift.records import Column, Curve, Run
from featsift.search import named  # noqa: F401
from featsift.search.catalogue import METHODS
from featsift.search.registry import SEARCHES
from featsift.tasks import KINDS

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
ELSEWHERE = ("read_table", "Estimate", "Finding")  # their pages describe them
FIGURE = re.compile(r"\d\.\d+|\d+%")
matplotlib.use("agg")


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture
def registries():
    """What a page registers is forgotten afterwards."""
    with mock.patch.dict(METHODS), mock.patch.dict(SEARCHES), mock.patch.dict(KINDS):
        yield


def reading(line):
    """A line's words, and its decimals, which may differ a little between machines."""
    return FIGURE.sub("#", line).split(), [float(n) for n in re.findall(r"\d\.\d+", line)]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(text(page))], ids=lambda page: page.name
)
def test_the_code_runs(page, registries, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "manual"}
    for language, code in BLOCK.findall(text(page)):
        if language == "python":
            exec(code, namespace)
        for command in re.findall(r"^featsift (.*)", code, re.MULTILINE):
            assert run(shlex.split(command)) == 0
    lines = "".join(capsys.readouterr()).replace("Warning: ", "").splitlines()
    printed = [reading(line) for line in lines]
    for shown in re.findall(r"^```text\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE):
        for words, figures in map(reading, set(shown.splitlines()) - {"..."}):
            assert (words, pytest.approx(figures, abs=0.01)) in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_table_of_scores_is_the_registrys():
    assert text(method_table.PAGE) == method_table.page()
    assert f"one of {len(METHODS)} scores" in text(ROOT / "README.md")


def test_the_reference_has_every_name_keyword_and_key():
    spans = re.findall(r"`([^`\n]+)`", text(ROOT / "docs" / "reference.md"))
    names = [name for name in fs.__all__ if name not in ("__version__", "InputError", "plot")]
    takers = [getattr(fs, name) for name in names if name not in ELSEWHERE]
    takers += [Column, Curve, Run]
    wanted = {key for taker in takers for key in inspect.signature(taker).parameters}
    assert {*names, *wanted} - set(re.findall(r"\w+", " ".join(spans))) == set()


def test_the_changelog_opens_with_this_version():
    assert re.findall(r"^## (.*)", text(ROOT / "CHANGELOG.md"), re.MULTILINE)[0] == fs.__version__


def test_the_tour_ranks_the_straight_causes_first():
    ranking = runpy.run_path(str(ROOT / "examples" / "tour.py"))["ranking"]
    assert set(ranking.names[:5]) == {"x0", "x1", "x3", "x4", "x10"}
