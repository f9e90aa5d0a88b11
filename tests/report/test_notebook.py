import re
from html import unescape

import numpy as np
import pytest

from featsift.results import Scores
from tests.report import records
from tests.report.records import AWKWARD


def scores(names):
    values = -np.arange(len(names), dtype=float)
    values[1] = np.nan
    return Scores("pearson", names, values, -values, [""] * len(names), np.full(len(names), 1200))


def cells(html):
    return [unescape(cell) for cell in re.findall(r"<td[^>]*>(.*?)</td>", html)]


@pytest.mark.parametrize("make", [records.selection, records.ranking, scores])
def test_names_stay_text_and_no_style_reaches_the_notebook(make):
    html = make(AWKWARD)._repr_html_()
    assert all(name in "".join(cells(html)) for name in AWKWARD[:3])
    assert not re.search("<(img|style|script)", html)
    assert "mathjax_ignore" in html


@pytest.mark.parametrize("make", [records.ranking, scores])
def test_a_wide_result_shows_its_first_rows_and_says_so(make):
    html = make(records.numbered(1500))._repr_html_()
    assert html.count("<tr>") == 1 + 20
    assert "The first 20 of 1,500 are shown" in html


def test_scores_show_strongest_first_with_their_sign():
    shown = cells(scores(["a", "b", "c"])._repr_html_())
    assert shown[:3] == ["c", "-2", "1,200"]
    assert shown[-3:-1] == ["b", "–"]
