"""Other tools' tables give those tools' own answers."""

import json
from pathlib import Path

import pandas as pd
import pytest

import onese

DATA = Path(__file__).parents[1] / "data"
EXPORTS = DATA / "r_exports"
EXPECTED = json.loads((EXPORTS / "expected.json").read_text())


def as_polars(path):
    return pytest.importorskip("polars").read_csv(path, null_values="NA")


@pytest.mark.parametrize("load", [str, Path, pd.read_csv, as_polars])
@pytest.mark.parametrize("name", EXPECTED)
def test_r_exports_give_their_tools_answers(name, load):
    expected = EXPECTED[name]
    choice = onese.select(load(EXPORTS / f"{name}.csv"), **expected.get("keywords", {}))
    assert choice.best.x == pytest.approx(expected["best_x"], rel=1e-12)
    assert choice.chosen.x == pytest.approx(expected["chosen_x"], rel=1e-12)
    if "chosen_size" in expected:
        assert choice.chosen.size == expected["chosen_size"]


def test_hitters_lasso():
    choice = onese.select(DATA / "hitters" / "lasso_default.csv")
    assert (round(choice.best.x, 4), round(choice.chosen.x, 4)) == (2.2203, 83.5934)
    assert (choice.best.size, choice.chosen.size) == (14, 5)
    assert choice.curve.size_name == "Nonzero coefficients"
