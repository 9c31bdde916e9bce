"""``ValidationCurveDisplay``."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from onese.core import Curve
from onese.core.checks import one_of
from onese.core.names import bare
from onese.sources.fitted import arrays
from onese.sources.fitted.reading import Request
from onese.sources.scorers import Scoring, check_metric


def read(source: Any, request: Request) -> Curve:
    """Read the scores behind the display, which keep their sign whatever it drew."""
    how = request.how
    how.refuse("se", "sd", "size", "sample_weight", "n_jobs", because="a display holds only scores")
    if not isinstance(how.param, Mapping):
        one_of(how.param, "param", (None, source.param_name, bare(source.param_name)))
        how = replace(how, param={source.param_name: _values(source)})
    name = (source.score_name or "score").lower()
    if name.startswith("negative "):
        name = name.removeprefix("negative ")
        if name != "score" and np.nanmax(source.test_scores) <= 0:
            name = f"neg_{name}"
    name = how.metric if how.metric and name == "score" else name
    curve = arrays.validation_curve(source.train_scores, source.test_scores, name=name, how=how)
    check_metric(how, Scoring(str(curve.metric), curve.greater_is_better), "score")
    return curve


def _values(source: Any) -> list[Any]:
    values = np.asarray(source.param_range).tolist()
    if bare(source.param_name) in ("max_features", "max_samples") and values.count(1) > 1:
        raise ValueError(
            f"The display turned {source.param_name}=1 (one) and 1.0 (all) into the same number. "
            f"Pass the values as they were given: param={{{source.param_name!r}: [...]}}."
        )
    return values
