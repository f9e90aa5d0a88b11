import io
import re
from dataclasses import replace

import pytest

from featsift.records import Evidence
from tests.report import records
from tests.report.records import AWKWARD, LONG

NAMES = [*AWKWARD, LONG, *records.numbered(51)]
RANKED = ["Width", "GarageFinish", "garage_area", *records.numbered(116), "Id"]
METHODS = ["pearson", "spearman", "distance_correlation", "mutual_info", "anova", "lasso"]
METHODS += ["forest_permutation"]
PHONE = 390

# For each table, whether it is wider than its box, and whether a hint says so.
HINTS = """() => [...document.querySelectorAll(".scroll")]
  .map((box) => [box.scrollWidth > box.clientWidth + 1, !box.previousElementSibling.hidden])"""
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
def write(tmp_path_factory):
    """Write a result's page, once for each name."""
    folder = tmp_path_factory.mktemp("pages")

    def written(name, result):
        path = folder / f"{name}.html"
        if not path.exists():
            result.report(path)
        return path

    return written


@pytest.fixture(scope="module")
def report(write):
    return write("selection", records.selection(NAMES))


@pytest.fixture(scope="module")
def ranking(write):
    return write("ranking", records.ranking(RANKED, METHODS))


def shown(page, section="#columns", cell="th"):
    cells = page.locator(f"{section} tbody tr:visible > {cell}")
    return cells.evaluate_all("(cells) => cells.map((cell) => cell.firstChild.textContent)")


def button(page, name, section="#columns"):
    return page.locator(section).get_by_role("button", name=name)


def test_sorting_is_numeric_keeps_blanks_last_and_can_be_undone(visit, report):
    page = visit(report)
    button(page, "Show all").click()
    before, folds = shown(page), button(page, "Folds")
    folds.click()
    frequencies = shown(page, cell=":nth-child(5)")
    assert frequencies[:4] + frequencies[-1:] == ["100%", "80%", "60%", "20%", "–"]
    folds.click()
    assert shown(page, cell=":nth-child(5)")[-5:] == ["20%", "60%", "80%", "100%", "–"]
    folds.click()
    assert shown(page) == before
    button(page, "Column").click()
    assert [name for name in shown(page) if name.startswith("x")] == records.numbered(51)


def test_a_ranking_sorts_by_grade_from_high_to_low_and_by_any_method(visit, ranking):
    page = visit(ranking)
    button(page, "Show all", "#methods").click()
    for expected in ["high", "middle", "low"], ["low", "middle", "high"]:
        button(page, "Grade", "#methods").click()
        assert list(dict.fromkeys(shown(page, "#methods", ":nth-child(2)"))) == expected
    button(page, "pearson", "#methods").dblclick()
    assert shown(page, "#methods")[:2] == ["Id", "x115"]


def test_search_reaches_folded_rows_and_takes_text_literally(visit, report):
    page = visit(report)
    assert len(shown(page)) == 30
    for query, expected in [
        ("负债", ["负债率"]),
        ("RAILWAY", [LONG]),
        ("[/b", ["[/bold]"]),
        ("redundant", ["=1+1"]),
        (".*", []),
    ]:
        page.get_by_role("searchbox").fill(query)
        assert shown(page) == expected
    assert "0 of 60 columns match" in page.inner_text("#columns")


def test_search_puts_the_name_itself_first_and_reads_no_grade_or_note(visit, ranking):
    page = visit(ranking)
    for query, expected in [
        ("Id", ["Id", "Width"]),
        ("garage finish", ["GarageFinish"]),
        ("GarageArea", ["garage_area"]),
        ("category", []),
    ]:
        page.get_by_role("searchbox").fill(query)
        assert shown(page, "#methods") == expected


def test_the_box_and_the_rows_agree_after_going_back(visit, ranking, report):
    page = visit(ranking)
    page.get_by_role("searchbox").fill("garage")
    page.goto(report.as_uri())
    page.go_back()
    box = page.locator("#methods input[type=search]")
    rows = {"": 30, "garage": 2}[box.input_value()]
    assert len(shown(page, "#methods")) == rows


def test_the_keyboard_unfolds_and_folds_without_losing_its_place(visit, report):
    page = visit(report)
    button(page, "Show all").focus()
    for label, rows in ("Show fewer", 60), ("Show all", 30):
        page.keyboard.press("Enter")
        assert page.evaluate("document.activeElement.textContent") == label
        assert len(shown(page)) == rows


def test_a_very_long_table_folds_again_from_halfway(visit, write):
    page = visit(write("long", records.ranking(records.numbered(1200))))
    button(page, "Show 500 more", "#methods").click()
    assert len(shown(page, "#methods")) == 530
    button(page, "Show fewer", "#methods").press("Enter")
    assert len(shown(page, "#methods")) == 30
    assert page.evaluate("document.activeElement.textContent") == "Show 500 more"


@pytest.mark.parametrize("width", [1280, PHONE])
def test_headings_stay_in_view_in_a_long_table(visit, ranking, width):
    page = visit(ranking, width)
    button(page, "Show all", "#methods").click()
    page.locator("#methods tbody tr").nth(80).evaluate("(row) => row.scrollIntoView()")
    assert page.locator("#methods thead").bounding_box()["y"] == pytest.approx(0, abs=1)


def sheets(page):
    if page.context.browser.browser_type.name != "chromium":
        pytest.skip("Playwright prints only from Chromium")
    reader = pytest.importorskip("pypdf").PdfReader(io.BytesIO(page.pdf(format="A4")))
    return [sheet.extract_text() for sheet in reader.pages]


@pytest.mark.parametrize("extra", [0, 15])
def test_every_printed_sheet_of_a_table_has_its_headings(visit, write, extra):
    result = records.ranking(RANKED, METHODS + [f"method{i}" for i in range(extra)])
    printed = sheets(visit(write(f"methods{extra}", result)))
    with_rows = [sheet for sheet in printed if re.search(r"x\d+ (high|middle|low)", sheet)]
    assert len(with_rows) >= 3
    assert all("Grade" in sheet and "spearman" in sheet for sheet in with_rows)
    assert "x115" in with_rows[-1]


def test_a_printed_search_shows_its_term(visit, ranking):
    page = visit(ranking)
    page.get_by_role("searchbox").fill("garage")
    printed = "".join(sheets(page))
    assert "2 of 120 columns match “garage”" in printed
    assert "x115" not in printed


def test_printing_unfolds_the_table(visit, report):
    page = visit(report)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert sorted(shown(page)) == sorted(NAMES)


@pytest.mark.parametrize("width", [1280, PHONE])
def test_without_javascript_every_row_shows_and_no_dead_control(visit, report, width):
    # Firefox runs scripts whatever Playwright asks, so this copy's is inert as well.
    inert = report.with_name("inert.html")
    inert.write_bytes(report.read_bytes().replace(b"<script>", b'<script type="text/plain">'))
    page = visit(inert, width, java_script_enabled=False)
    assert page.locator("#columns tbody tr:visible").count() == len(NAMES)
    assert page.locator("button:visible, [type=search]:visible").count() == 0


def test_notes_on_a_ranking_show_on_request(visit, report):
    page = visit(report)
    assert "a category has no order" not in page.inner_text("#methods")
    page.get_by_label("Show the notes on 1 column").check()
    assert "a category has no order" in page.inner_text("#methods")


def luminance(colour):
    """As WCAG defines it, from CSS's rgb(...)."""
    shares = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    r, g, b = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in shares)
    return 0.2126 * r + 0.7152 * g + 0.0722 * b


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_and_pictures_follow_the_systems_theme(visit, report, scheme):
    page = visit(report, color_scheme=scheme)
    if not page.evaluate(f"matchMedia('(prefers-color-scheme: {scheme})').matches"):
        pytest.skip("this engine cannot be told the system's theme")

    def styles(selector, name):
        script = f"(all) => all.map((each) => getComputedStyle(each).{name})"
        return [luminance(colour) for colour in page.locator(selector).evaluate_all(script)]

    (paper,) = styles("body", "backgroundColor")
    assert (paper < 0.1) == (scheme == "dark")
    inks = styles("svg text", "fill") + styles("h1, p, mark", "color")
    cells = zip(
        styles(".heat td[class]", "color"),
        styles(".heat td[class]", "backgroundColor"),
        strict=True,
    )
    for pair in {*((ink, paper) for ink in inks), *cells}:
        assert (max(pair) + 0.05) / (min(pair) + 0.05) >= 4.5


@pytest.mark.parametrize(("extra", "scrolls"), [(0, False), (15, True)])
def test_a_phone_shows_the_grade_and_a_hint_only_where_it_scrolls(visit, write, extra, scrolls):
    result = records.ranking(RANKED, METHODS + [f"method{i}" for i in range(extra)])
    page = visit(write(f"methods{extra}", result), PHONE)
    assert page.evaluate(HINTS) == [[scrolls, scrolls]]
    grade = page.get_by_role("cell", name="high").first.bounding_box()
    assert 0 < grade["x"] < grade["x"] + grade["width"] <= PHONE


def test_a_phone_shows_the_figures_of_a_large_grid(visit, report):
    page = visit(report, PHONE)
    legible = """(cells) => cells.every((cell) =>
      parseFloat(getComputedStyle(cell).fontSize) >= 10 && cell.scrollWidth <= cell.clientWidth)"""
    assert page.locator(".association tbody td").evaluate_all(legible)
    assert page.evaluate(HINTS) == [[False, False], [False, False], [True, True]]


def test_names_that_differ_in_the_middle_stay_apart_on_a_phone(visit, write):
    names = [LONG.replace("railway", word) for word in ("railway", "police", "petrol", "radio")]
    result = records.bare(evidence=Evidence(trace=records.trace("boruta", names)))
    page = visit(write("middles", result), PHONE)
    labels = [text for text in page.locator("svg:visible text").all_text_contents() if "…" in text]
    assert len(set(labels)) == len(names)


HARD = [LONG, *AWKWARD]
PAGES = {
    "numbers": records.selection(HARD),
    "two classes": records.selection(HARD, ["no", "yes"], "stability"),
    "ten classes": records.selection(HARD, [*"abcdefghij"], "search"),
    "costs": records.weighed(HARD),
    "comparison": records.comparison(HARD),
    **{task: records.of_task(task, HARD) for task in ("count", "survival", "several")},
}


@pytest.mark.parametrize("kind", PAGES)
def test_nothing_overflows_or_overlaps_on_a_desk_or_a_phone(visit, write, kind):
    result = PAGES[kind]
    page = visit(write(kind, replace(result, run=replace(result.run, target=LONG))))
    for width in 1280, 360:
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(f"({HINTS})().every(([wide, hinted]) => wide === hinted)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(COLLISIONS) == []
