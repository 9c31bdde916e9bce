import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader
from pytest import approx
from sklearn.linear_model import Lasso

import onese
from onese import CorrelatedSE, Curve, OneSE, PairedSE, Tolerance, select
from onese.core import UNSET
from onese.reports.comparison import Comparison
from onese.reports.numbers import to_precision
from onese.sources import record

AWKWARD = "cost $5 & $6_a <b>50%</b> #{x}"


def test_the_printed_table(tree_table):
    assert str(select(tree_table)).splitlines() == [
        "        leaves  Error     SE",
        "best         8  0.200  0.015",
        "chosen       4  0.210  0.015",
        "Threshold: min + 1 SE = 0.215.",
        "SE: as given by the source; CV.",
        "Simpler: smaller leaves.",
    ]


def test_notes_show_in_text_and_html(tree_table):
    choice = select(tree_table, n_folds=2)
    assert "[few-splits]" in str(choice) and "[few-splits]" in choice._repr_html_()


@pytest.mark.parametrize(
    ("value", "se", "text"),
    [
        (115250.2, 19876.5, "115,250"),
        (0.213416, 0.013416, "0.213"),
        (0.5, 0.0996, "0.50"),
        (-0.0001, 0.5, "0.00"),
        (1.23456e-9, 2.2e-11, "1.235e-9"),
        (1.23456e9, 2.2e7, "1.235e9"),
    ],
)
def test_digits_follow_the_se(value, se, text):
    assert to_precision(value, se) == text


def test_the_caption_states_the_cost(tree_table):
    caption = select(tree_table, n_folds=5).caption()
    for fact in ("5-fold CV", "as given", "smaller leaves", "8 leaves", "4 leaves", "0.215"):
        assert fact in caption
    assert caption.endswith("higher by 0.01 (5%).")
    assert r"(5\%)" in select(tree_table).caption(latex=True)


def test_the_caption_of_a_score_and_of_a_best_that_is_chosen(tree_table):
    accuracy = tree_table.replace(mean=1 - tree_table.mean, greater_is_better=True)
    assert "highest mean, 0.800" in select(accuracy).caption()
    assert "lower by 0.01 (1.25%)" in select(accuracy).caption()
    assert "8 leaves, which is also the simplest" in select(accuracy, rule=OneSE(0)).caption()


def test_names_stay_text_in_html(tree_table):
    class Page(HTMLParser):
        text, tags = "", frozenset()

        def handle_data(self, data):
            self.text += data

        def handle_starttag(self, tag, attrs):
            self.tags |= {tag}

    page = Page()
    page.feed(select(tree_table.replace(metric=AWKWARD))._repr_html_())
    assert AWKWARD in page.text and "b" not in page.tags


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_names_stay_text(fold_curve, tmp_path):
    curve = fold_curve.replace(metric=AWKWARD + " ~^\\")
    choice = select(curve)
    tiny = select(Curve([1e-7, 1e-6], [-2e-9, -1e-9], [2e-9] * 2, simpler="larger", metric="R²"))
    both = Comparison({"a_1": choice, "[b]": choice, "*c": select(curve, rule=PairedSE())})
    parts = [choice.to_latex(), choice.caption(latex=True), tiny.to_latex(), both.to_latex()]
    body = "\n\n".join(parts)
    preamble = r"\documentclass{article}\usepackage{booktabs}"
    (tmp_path / "page.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    subprocess.run(["pdflatex", "-halt-on-error", "page"], cwd=tmp_path, check=True)
    printed = "".join(PdfReader(tmp_path / "page.pdf").pages[0].extract_text().split())
    assert all(piece in printed for piece in ("cost$5&$6", "<b>50%</b>#{x}", "[b]", "*c"))


def rival(curve, **changes):
    return curve.replace(**changes)


def test_a_comparison_pairs_shared_folds():
    first = Curve.from_folds([1], [[1, 2, 3, 4]], simpler="smaller", fold_key="rows:a")
    second = rival(first, values=[[2, 2, 4, 3]])
    frame = Comparison({"A": select(first), "B": select(second)}).to_frame()
    assert frame.loc[("B", "best"), ["difference", "difference_se"]].tolist() == approx(
        [0.25, 0.478714], abs=1e-6
    )


@pytest.mark.parametrize(
    ("key", "expected"),
    [("rows:a", []), ("rows:b", ["different-folds"]), (None, ["unknown-folds"])],
)
def test_a_comparison_notes_other_folds(fold_curve, key, expected):
    both = Comparison({"A": select(fold_curve), "B": select(fold_curve.replace(fold_key=key))})
    assert [note.code for note in both.notes] == expected
    assert both.to_frame()["difference"].notna().any() == (not expected)


def test_a_comparisons_caption_names_each_model(tree_table):
    both = Comparison({"A": select(tree_table), "B": select(tree_table, rule=OneSE(0))})
    method, first, second = re.split("[AB]: ", both.caption())
    assert "against the number of leaves" in method and "(5%)" in first and "also the simplest" in second


def test_a_comparison_refuses_different_metrics(fold_curve):
    with pytest.raises(ValueError, match=r"different metrics.*Log loss"):
        Comparison({"A": select(fold_curve), "B": select(fold_curve.replace(metric="Log loss"))})


def strict(text):
    return json.loads(text, parse_constant=lambda constant: pytest.fail(f"{constant} in JSON"))


@pytest.mark.parametrize("rule", [OneSE(2), PairedSE(), CorrelatedSE(), Tolerance(relative=0.1)])
def test_a_record_gives_the_same_decision(fold_curve, rule, tmp_path):
    values = fold_curve.values.copy()
    values[3, 2] = np.inf
    choice = select(rival(fold_curve, values=values, weights=range(1, 11), n_folds=5), rule=rule)
    assert strict(choice.to_json(tmp_path / "choice.json"))["versions"]["numpy"] == np.__version__
    again = select(tmp_path / "choice.json")
    assert (again.rule, again.best, again.chosen) == (rule, choice.best, choice.chosen)
    assert again.to_json() == choice.to_json()


@pytest.mark.parametrize(
    ("x", "simpler"),
    [
        ([1, None, 3], "smaller"),
        ([0.1, np.inf, 3], {"x": "smaller", "other": [UNSET, 1, 1.0]}),
        ([(5,), (5, 5), (9,)], [(5,), (9,), (5, 5)]),
        ([Lasso(), "passthrough", None], [None, "passthrough", "Lasso()"]),
    ],
)
def test_a_record_keeps_awkward_parameters(x, simpler):
    params = {"other": [1, 1.0, UNSET]}
    choice = select(Curve(x, [1.05, 1, 1.02], [0.1] * 3, simpler=simpler, params=params))
    again = select(record.parse(json.dumps(strict(choice.to_json()), sort_keys=True)))
    assert str(again) == str(choice)
    assert repr(sorted(again.chosen.params.items())) == repr(sorted(choice.chosen.params.items()))


def test_a_version_1_record_opens(request):
    # Written by hand from the format's description, and never to be regenerated.
    choice = select(request.config.rootpath / "tests/data/record_v1.json")
    assert (choice.best.x, choice.chosen.x, choice.threshold) == (8, 4, 3.0)
    assert choice.curve.values.tolist() == [[4, 6], [2, 3], [1, 3]]


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda stored: stored.update(version=3), "Upgrade onese"),
        (lambda stored: stored.pop("format"), "isn't a record"),
        (lambda stored: stored["curve"].pop("se"), "damaged.*'se'"),
        (lambda stored: stored["curve"]["x"].pop(), "damaged"),
        (lambda stored: stored["curve"]["values"][0].__setitem__(0, 9.0), "damaged.*split values"),
        (lambda stored: stored["chosen"].update(index=0), "damaged.*decision"),
        (lambda stored: stored["rule"].update(name="eval"), "damaged"),
    ],
)
def test_a_newer_or_damaged_record_is_refused(fold_curve, harm, message):
    stored = strict(select(fold_curve).to_json())
    harm(stored)
    with pytest.raises(ValueError, match=message):
        record.parse(json.dumps(stored))


@given(st.integers(0, 600))
def test_a_truncated_record_is_refused(length):
    text = onese.select(Curve([1, 2], [2, 1], [1, 1], simpler="smaller")).to_json()
    with pytest.raises(ValueError, match="damaged"):
        record.parse(text[:length])
