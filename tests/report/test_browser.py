import shutil

import pytest

from tests.report import records
from tests.report.records import AWKWARD, LONG

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
NAMES = [*AWKWARD, LONG, *records.numbered(51)]

CLIPPED_TABLES = """() => [...document.querySelectorAll(".scroll")]
  .filter((box) => box.scrollWidth > box.clientWidth).length"""
# The text in each visible picture that leaves its frame or runs into other text.
COLLISIONS = """() => [...document.querySelectorAll("svg")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  const boxes = [...svg.querySelectorAll("text")].map((t) => [t, t.getBoundingClientRect()]);
  const outside = (a) => a.left < frame.left - 2 || a.right > frame.right + 2
    || a.top < frame.top - 2 || a.bottom > frame.bottom + 2;
  const meet = (a, b) => a !== b && Math.min(a.right, b.right) > Math.max(a.left, b.left)
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
  return boxes.filter(([, a]) => outside(a) || boxes.some(([, b]) => meet(a, b)))
    .map(([text]) => text.textContent);
})"""


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    records.selection(NAMES).report(path)
    return path


@pytest.fixture
def visit(browser):
    """Open a file, and afterwards check that it asked for nothing else and logged nothing."""
    page, opened, requested, logged = browser.new_page(), [], [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: logged.append(message.text))
    page.on("pageerror", lambda error: logged.append(str(error)))

    def open_file(path):
        opened.append(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert requested == opened
    assert logged == []


def shown(page, section="#columns", cell="th"):
    return page.locator(f"{section} tbody tr:visible > {cell}").all_text_contents()


def test_sorting_is_numeric_keeps_blanks_last_and_can_be_undone(visit, report):
    page = visit(report)
    page.get_by_role("button", name="Show all").click()
    before, folds = shown(page), page.get_by_role("button", name="Folds")
    folds.click()
    frequencies = shown(page, cell=":nth-child(5)")
    assert frequencies[:4] + frequencies[-1:] == ["100%", "80%", "60%", "20%", "–"]
    folds.click()
    assert shown(page, cell=":nth-child(5)")[-5:] == ["20%", "60%", "80%", "100%", "–"]
    folds.click()
    assert shown(page) == before
    page.locator("#columns").get_by_role("button", name="Column").click()
    assert [name for name in shown(page) if name.startswith("x")] == records.numbered(51)


def test_search_reaches_folded_rows_and_takes_text_literally(visit, report):
    page = visit(report)
    assert len(shown(page)) == 30
    for query, expected in [
        ("负债", ["负债率"]),
        ("RAILWAY", [LONG]),
        ("[/b", ["[/bold]"]),
        (".*", []),
    ]:
        page.get_by_role("searchbox").fill(query)
        assert shown(page) == expected
    assert "0 of 60 columns match" in page.inner_text("#columns")


def test_printing_unfolds_the_table(visit, report):
    page = visit(report)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert sorted(shown(page)) == sorted(NAMES)


def test_a_ranking_sorts_by_any_method(visit, tmp_path):
    records.ranking().report(tmp_path / "ranking.html")
    page = visit(tmp_path / "ranking.html")
    page.get_by_role("button", name="lasso").dblclick()
    assert shown(page, "#methods")[:2] == ["street", "floor"]


def test_notes_on_a_ranking_show_on_request(visit, report):
    page = visit(report)
    assert "a category has no order" not in page.inner_text("#methods")
    page.get_by_label("Show the notes on 1 column").check()
    assert "a category has no order" in page.inner_text("#methods")


@pytest.mark.parametrize(
    ("classes", "kind"), [([], "boruta"), (["no", "yes"], "stability"), ([*"abcdefghij"], "search")]
)
def test_nothing_overflows_or_overlaps_on_a_desk_or_a_phone(visit, tmp_path, classes, kind):
    records.selection([LONG, *AWKWARD], classes, kind).report(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    for width in 1280, 360:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(CLIPPED_TABLES) == 0
        assert page.locator("svg:visible").count() == 5
        assert page.evaluate(COLLISIONS) == []
