"""From a reader's Results and the caller's keywords to a Curve: the same steps for any source."""

from dataclasses import replace
from typing import Any

import numpy as np

from onese.core import Curve, Note
from onese.core.columns import is_unset
from onese.core.errors import Question, refusal
from onese.core.metric import Metric, Stated
from onese.core.metric_names import look_up, same_metric
from onese.core.names import bare
from onese.core.sizes import Sizes
from onese.core.splits import NO_SPLIT_VALUES, Splits, split_mean
from onese.sources.how import FOR_FITTING, How
from onese.sources.ordering import choose_order, full_name
from onese.sources.results import Results


def build(results: Results, how: How) -> Curve:
    """Settle the metric, the SE, the sizes and the order, and return the curve."""
    if not results.parameters:
        raise ValueError("The candidates have no parameters. Search over at least one.")
    unused = [name for name in ("se", "sd", *FOR_FITTING) if name not in results.accepts]
    how.refuse(*unused, because=f"the source is {results.kind}")
    metric, splits = _metric(results, how), _splits(results, how)
    rows, left_out = _rows_with_the_parameters(results, how)
    parameters = {name: each.take(rows) for name, each in results.parameters.items()}
    parameters = {k: v for k, v in parameters.items() if not is_unset(v.values).all()}

    def shown(stored: np.ndarray | None) -> Any:
        return None if stored is None else metric.sign * stored[rows] + 0.0  # never -0.0

    means = split_mean(shown(results.stored), splits.weights)
    sizes = _sizes(results, rows, -means if metric.greater_is_better else means)
    if results.order is not None and how.param is None and how.simpler is None:
        param, order = results.order
    else:
        usable = () if sizes is None else sizes.size[np.isfinite(means)]
        has_size = results.may_order_by_size and len(usable) > 0 and bool(np.ptp(usable) > 0)
        if results.order is not None and how.param is None and not how.ordered:
            how = replace(how, param=results.order[0])
        param, order = choose_order(parameters, how, is_grid=results.is_grid, has_size=has_size)
    is_own_order = results.order is None or results.order[1].ways == order.ways

    names = sorted(parameters)  # ties are broken by the others in turn, so never by their order
    details: dict[str, Any] = {
        "param": param,
        "simpler": order,
        "params": {name: parameters[name].values for name in names},
        "axes": {name: parameters[name].axis for name in names},
        "scales": {name: parameters[name].meaning.scale for name in names},
        "scale": parameters[param].meaning.scale,
        "index": rows if results.index is None else results.index[rows],
        "closed_ends": results.closed_ends if is_own_order else (False, False),
        "metric": metric.label,
        "greater_is_better": metric.greater_is_better,
        "train": shown(results.train),
        "weights": splits.weights,
        "n_folds": splits.n_folds,
        "test_ratio": splits.test_ratio,
        "shared_splits": splits.shared,
        "fold_key": splits.key,
        "scheme": splits.scheme,
        "notes": (*results.notes, *_on_the_scorer(results, metric), *left_out),
        "rule": results.rule,
        "make_model": results.make_model,
        "fit_model": results.fit_model,
        "model": results.model,
    }
    if sizes is not None:
        details |= {
            "size": None if np.isnan(sizes.size).all() else sizes.size,
            "size_name": sizes.name,
        }
        details |= {"coefs": sizes.coefs, "feature_names": sizes.feature_names}
        if sizes.feature_sds is not None:
            details["model"] = results.model._replace(feature_sds=tuple(sizes.feature_sds.tolist()))
    x, values = parameters[param].axis, shown(splits.values)
    if values is not None and (results.mean is None or how.se_method or how.n_folds):
        return Curve.from_folds(x, values, se_method=splits.method, **details)
    se, se_method = _se(results, splits, how)
    se = None if se is None else se[rows]
    return Curve(x, shown(results.mean), se, values=values, se_method=se_method, **details)


def _metric(results: Results, how: How) -> Metric:
    """Judge the metric. ``metric=`` can name one that has no name, but can't change it."""
    own, word = results.metric, how.greater_is_better
    name = own.label if isinstance(own, Metric) else own.name
    if how.metric is not None and "metric" not in results.accepts:
        if name in (None, "score") and not (isinstance(own, Stated) and own.certain):
            name = None if how.metric == "mean_test_score" else how.metric
        elif how.metric not in (name, "score", "mean_test_score") and not same_metric(
            how.metric, name
        ):
            known = look_up(name)
            raise refusal("metric", f"this source kept only {known.label if known else name!r}")
    if isinstance(own, Stated):
        return Metric.judge(own._replace(name=name or own.name), results.stored, word)
    if name != own.label and look_up(name):
        return Metric.judge(Stated(name), results.stored, word)
    return Metric(name, own.greater_is_better if word is None else word)


def _on_the_scorer(results: Results, metric: Metric) -> list[Note]:
    """Return a note if the source, which maximises what it stores, was chasing the wrong end."""
    maximised = isinstance(results.metric, Stated) and results.metric.maximised
    if not maximised or metric.greater_is_better == (metric.sign > 0):
        return []
    aim = "minimised" if metric.greater_is_better else "maximised"
    return [
        Note(
            "scorer-direction",
            f"The scorer made the search prefer its worst candidate: it {aim} {metric.label!r}.",
            f"Don't use the search's own winner, and give make_scorer "
            f"greater_is_better={metric.greater_is_better}.",
        )
    ]


def _splits(results: Results, how: How) -> Splits:
    """Return the splits with the caller's SE method, and with their folds in one repeat."""
    splits = results.splits
    is_recorded = splits.n_folds is not None and "n_folds" not in results.accepts
    if is_recorded and how.n_folds not in (None, splits.n_folds):
        raise refusal("n_folds", f"the source has {splits.n_folds} splits in one repeat")
    splits = replace(splits, se_method=how.se_method or splits.se_method).with_folds(how.n_folds)
    if splits.n_folds is not None or splits.test_ratio is not None:
        return splits
    if splits.values is not None and results.mean is None:
        return splits.as_one_run(splits.values.shape[1], called_folds=results.called_folds)
    if (sd := results.sd) is None:
        return splits
    if sd.counts is None:
        raise Question(
            f"{sd.name} is read as a standard deviation, so the SE needs the number "
            "of folds in one repeat. Pass it, such as ",
            {"n_folds": sd.usual_folds},
            ".",
        )
    return splits.as_one_run(int(np.nanmin(sd.counts)), called_folds=results.called_folds)


def _se(results: Results, splits: Splits, how: How) -> tuple[np.ndarray | None, str | None]:
    """Return the SEs and their method, for a source that stored only summaries."""
    if (sd := results.sd) is not None:
        by_count = how.n_folds is None or how.se_method == "pooled"
        return splits.se_from_sd(sd.values, sd.ddof, sd.counts if by_count else None), splits.method
    if how.se_method not in (None, results.splits.se_method):
        raise refusal("se_method", NO_SPLIT_VALUES)
    return results.se, results.splits.se_method


def _rows_with_the_parameters(results: Results, how: How) -> tuple[np.ndarray, list[Note]]:
    """Leave out the candidates that lack a parameter which the caller runs the rule along."""
    ways = how.simpler if isinstance(how.simpler, dict) else {how.param: how.simpler}
    lacking, names = np.zeros(len(results.stored), dtype=bool), []
    for name, way in ways.items():
        if name is not None and way in (None, "smaller", "larger"):
            name = full_name(name, results.parameters, "simpler" if how.ordered else "param")
            if (unset := is_unset(results.parameters[name].values)).any():
                lacking |= unset
                names.append(bare(name))
    if lacking.all():
        raise ValueError(f"No candidate has all of {', '.join(names)}. Name fewer parameters.")
    note = Note(
        "left-out",
        f"{lacking.sum():,} of {len(lacking):,} candidates have no {' or '.join(names)}, and were "
        "left out.",
        "Name no parameter to compare all of them.",
    )
    return np.flatnonzero(~lacking), [note] if names else []


def _sizes(results: Results, rows: np.ndarray, loss: np.ndarray) -> Sizes | None:
    sizes = results.sizes if results.measure is None else results.measure()
    if sizes is None or not np.isfinite(loss).any():
        return None
    best = rows[np.where(np.isfinite(loss), loss, np.inf).argmin()]
    sizes = sizes.in_units_of(best)
    coefs = None if sizes.coefs is None else sizes.coefs[rows]
    return sizes._replace(size=sizes.size[rows], coefs=coefs)
