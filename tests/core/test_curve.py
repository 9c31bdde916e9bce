"""A curve can't disagree with itself, and version 1 records open as they were saved."""

import json
from pathlib import Path

import pytest
from pytest import approx

import onese

RECORDS = sorted((Path(__file__).parents[1] / "data" / "records_v1").iterdir())
CURVE = onese.Curve.from_folds([1], [[1, 2, 3, 4] * 10], simpler="smaller", n_folds=4)


@pytest.mark.parametrize(
    ("changes", "mean", "se", "method"),
    [
        ({"se_method": "pooled"}, 2.5, 0.179029, "pooled"),
        ({"values": [[2, 4, 6, 8] * 10]}, 5, 1.290994, "folds"),
        ({"mean": [7]}, 7, 0.645497, "folds"),
        ({"se": [9]}, 2.5, 9, "given"),
    ],
)
def test_replace_keeps_a_curve_whole(changes, mean, se, method, tmp_path):
    onese.select(CURVE.replace(**changes)).to_json(tmp_path / "record.json")
    curve = onese.as_curve(tmp_path / "record.json")
    assert (curve.mean[0], curve.se[0], curve.se_method) == (mean, approx(se, abs=1e-6), method)


def test_what_cannot_be_recomputed_is_refused():
    with pytest.raises(ValueError, match="no per-split values"):
        onese.Curve([1], [2], [1], simpler="smaller").replace(se_method="pooled")
    with pytest.raises(ValueError, match="don't match the split values"):
        CURVE.replace(mean=[7], values=CURVE.values)


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.stem)
def test_a_version_1_record_keeps_its_decision(path, tmp_path):
    stated = json.loads(path.read_text(encoding="utf-8"))
    onese.select(path).to_json(tmp_path / "again.json")
    for choice in (onese.select(path), onese.select(tmp_path / "again.json")):
        assert choice.best.index == stated["best"]["index"]
        assert choice.chosen.index == stated["chosen"]["index"]
        assert choice.threshold == approx(stated["threshold"])


def test_deeply_nested_json_is_refused_in_one_line(tmp_path):
    (tmp_path / "deep.json").write_text("[" * 100_000)
    with pytest.raises(ValueError, match="isn't valid JSON"):
        onese.select(tmp_path / "deep.json")
