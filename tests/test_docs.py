"""The manual's code runs, each page from top to bottom in a copy of the examples."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest

from docs import method_table
from featsift.cli import run
from featsift.search.catalogue import METHODS

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
matplotlib.use("agg")


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(text(page))], ids=lambda page: page.name
)
def test_the_code_runs(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, code in BLOCK.findall(text(page)):
        if language == "python":
            exec(code, namespace)
        for command in re.findall(r"^featsift (.*)", code, re.MULTILINE):
            assert run(shlex.split(command)) == 0
    printed = capsys.readouterr().out
    for verdict in re.findall(r"^\d+ of \d+ columns: \w+ \d\.\d", text(page), re.MULTILINE):
        assert verdict in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", text(page)):
        assert (page.parent / path).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(page.parent / path), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_table_of_scores_is_the_registrys():
    assert text(method_table.PAGE) == method_table.page()
    assert f"one of {len(METHODS)} scores" in text(ROOT / "README.md")


def test_the_tour_ranks_the_straight_causes_first():
    ranking = runpy.run_path(str(ROOT / "examples" / "tour.py"))["ranking"]
    assert set(ranking.names[:5]) == {"x0", "x1", "x3", "x4", "x10"}
