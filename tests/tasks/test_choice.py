import numpy as np
import pytest

import featsift as fs
from featsift.tasks import Response, make_task

FEW = np.array([0, 0, 0, 1])


def column(values, name="y", labels=None, **more):
    return Response(name, np.array(values), labels and np.array(labels, object), **more)


@pytest.mark.parametrize(
    "target, positive, expected",
    [
        (column(1 - FEW), None, "1"),
        (column(FEW + 1.0), None, "1"),
        (column(FEW + 2), None, "3"),
        (column(1 - FEW, labels=["fraud", "ok"]), None, "fraud"),
        (column(1 - FEW, labels=["fraud", "ok"]), "ok", "ok"),
        (column(1 - FEW, labels=["0", "1"]), None, "1"),
        (column(FEW + 1.0), "2", "2"),
        (column(FEW > 0), "false", "False"),
        (column(FEW > 0, typed=("No", "Yes")), None, "Yes"),
        (column(FEW > 0, typed=("No", "Yes")), "no", "No"),
    ],
)
def test_the_positive_class_is_code_one(target, positive, expected):
    task = make_task([target], positive=positive)
    given = target.values if target.labels is None else target.labels[target.values]
    assert task.positive == task.class_names[1] == expected
    assert task.labels.tolist() == given.tolist()


def test_an_ordered_target_keeps_its_order():
    target = column([2, 0, 1, 2], labels=["low", "mid", "high"], ordered=True)
    assert make_task([target]).class_names == ["low", "mid", "high"]
    assert make_task([target], "regression").values.tolist() == [2, 0, 1, 2]


def test_what_was_inferred_is_said():
    claims = column(np.repeat([0, 1, 2, 3], [80, 15, 4, 1]))
    assert "task='count'" in make_task([claims]).assumed[0]
    assert (
        "task='count'"
        in make_task([column(np.repeat(np.arange(40), 200 // np.arange(1, 41)))]).assumed[0]
    )
    assert "task='regression'" in make_task([column(np.arange(90) % 3)]).assumed[0]
    assert "positive=" in make_task([column(FEW, labels=["a", "b"])]).assumed[0]
    assert not make_task([claims], "count").assumed and not make_task([column(FEW)]).assumed


def test_the_event_is_one_or_the_value_that_is_named():
    times = [column([4, 3, 2, 1])]
    for event, positive in [
        (column(FEW), None),
        (column(FEW + 1), 2),
        (column(FEW, labels=["No", "Yes"]), None),
        (column(1 - FEW, labels=["dead", "living"]), "dead"),
    ]:
        assert make_task(times, event=event, positive=positive).events.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    "targets, options, said",
    [
        ([[1, -1, 2, 0]], {"task": "count"}, "negative"),
        ([[0, 0, 0, 0]], {"task": "count"}, "one rate"),
        ([FEW], {"exposure": column([1, 0, 1, 1])}, "above zero"),
        ([FEW], {"exposure": column([1, np.nan, 1, 1])}, "missing"),
        ([FEW], {"exposure": column(FEW, labels=["a", "b"])}, "not numeric"),
        ([FEW], {"exposure": column(FEW + 1), "task": "regression"}, "exposure"),
        ([FEW], {"exposure": column(FEW + 1), "event": column(FEW)}, "exposure"),
        ([[1, -1, 2, 3]], {"event": column(FEW)}, "negative"),
        ([[4, 3, 2, 1]], {"event": column([0, 1, 2, 1])}, "two values"),
        ([[4, 3, 2, 1]], {"event": column(FEW + 1)}, "positive="),
        ([[4, 3, 2, 1]], {"event": column(0 * FEW)}, "no events"),
        ([[1, 2, 3, 4]], {"event": column(FEW)}, "outlasts"),
        ([[4, 3, 2, 1]], {"task": "survival"}, "needs event"),
        ([FEW, [2, 2, np.nan, 2]], {}, "'y1' has one class or value"),
        ([FEW, [np.nan] * 4], {}, "'y1' has no values"),
        ([FEW, [0, 1, 2, 3]], {"task": "classification"}, "more than two classes"),
        ([FEW, FEW], {"event": column(FEW)}, "one target"),
        ([FEW], {"task": "several"}, "two or more"),
        ([[0.5, 1, 2, 3]], {"positive": 1}, "two classes"),
        ([FEW], {"positive": "yes"}, "'0' and '1'"),
    ],
)
def test_bad_targets_are_refused(targets, options, said):
    with pytest.raises(fs.InputError, match=said):
        make_task([column(y, f"y{k}") for k, y in enumerate(targets)], **options)


def test_another_tables_target_is_read_as_the_first_was():
    words = ["fraud", "ok"]
    first = make_task([column(1 - FEW, "a", words), column([0, 1, 2, 3], "b")])
    later = make_task([column(FEW, "a", words), column(5 * FEW, "b")]).like(first)
    assert later.labels.T.tolist() == [[1, 1, 1, 0], [0, 0, 0, 5]]
    amounts = make_task([column(FEW / 2)], "count")
    assert make_task([column(FEW)], "count").like(amounts).power == 1.5
    with pytest.raises(fs.InputError, match="lacks: '2'"):
        make_task([column(2 * FEW)]).like(make_task([column(FEW)]))
