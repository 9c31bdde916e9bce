"""A source that is a Curve already."""

import numpy as np

from onese.core import Curve
from onese.core.metric import Metric
from onese.core.sizes import Sizes
from onese.sources.parameters import Parameter
from onese.sources.results import Results


def read(curve: Curve) -> Results:
    """Take a curve apart, so that keywords can change its order, direction, names or SE."""
    parameters = {}
    for name, values in curve.params.items():
        found = Parameter.of(name, values)
        if name == curve.param or curve.axes[name].tolist() != values.tolist():
            found = found._replace(axis=curve.axes[name])
        way = curve.order.ways.get(name, found.way)
        parameters[name] = found._replace(
            way=way, meaning=found.meaning._replace(scale=curve.scales[name])
        )
    size = np.full(len(curve), np.nan) if curve.size is None else curve.size
    sizes = Sizes(size, curve.size_name, None, curve.coefs, curve.feature_names)
    return Results(
        kind="a finished curve",
        accepts=("n_folds",),
        parameters=parameters,
        index=curve.index,
        closed_ends=curve.closed_ends,
        order=(curve.param, curve.order),
        metric=Metric(curve.metric, curve.greater_is_better),
        splits=curve.splits,
        mean=curve.mean,
        se=curve.se,
        train=curve.train,
        sizes=sizes,
        make_model=curve.make_model,
        fit_model=curve.fit_model,
        model=curve.model,
        rule=curve.rule,
        notes=curve.notes,
    )
