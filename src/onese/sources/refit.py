"""Make a search refit the chosen candidate rather than the best one."""

import copy
import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from onese.core import Curve
from onese.core.rules import OneSE, Rule, check_rule
from onese.core.selection import decide
from onese.sources import cv_results
from onese.sources.how import How


class Refit:
    """A ``refit=`` for ``GridSearchCV`` and ``RandomizedSearchCV`` that applies a rule.

    The search's ``best_estimator_``, ``best_params_`` and ``best_index_`` become those of the
    chosen candidate, and ``onese.plot(search)`` shows that same choice. Halving searches ignore
    a callable ``refit``: for those, use ``onese.select(search).refit(X, y)``.

    Parameters
    ----------
    rule : Rule, default=OneSE()
    **how
        How to read the search: see :func:`as_curve`.

    Examples
    --------
    >>> import onese
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Lasso
    >>> from sklearn.model_selection import GridSearchCV
    >>> grid = {"alpha": [0.01, 0.1, 0.2, 1.0]}
    >>> search = GridSearchCV(Lasso(), grid, refit=onese.Refit())
    >>> search.fit(*load_diabetes(return_X_y=True)).best_estimator_
    Lasso(alpha=0.2)
    """

    def __init__(self, rule: Rule | None = None, **how: Any) -> None:
        if isinstance(rule, Mapping) and (caller := _calling_search(rule)) is not None:
            kept = _keep_results(caller["self"], rule)
            raise TypeError(f"refit= was given the class. Call it: refit=onese.Refit(). {kept}")
        # Checked now, since the call comes only after the whole search has run.
        check_rule(rule)
        How.parse(how).refuse("se", "sd", because="a search says where its spread is")
        self.rule, self.how = rule or OneSE(), how

    def __call__(self, results: Mapping[str, Any]) -> int:
        """Return the chosen candidate's row in ``results``."""
        caller = _calling_search(results)
        if caller is None:
            return decide(cv_results.read(results, How(**self.how)), self.rule).chosen.index
        try:
            return decide(self._read(caller, results)).chosen.index
        except Exception as error:
            kept = _keep_results(caller["self"], results)
            error.add_note(f"Give such keywords to Refit(...). {kept}")
            raise

    def __repr__(self) -> str:
        keywords = "".join(f", {name}={value!r}" for name, value in self.how.items())
        return f"Refit({self.rule!r}{keywords})"

    def inherited_by(self, given: How, *, has_data: bool) -> How:
        """Return the keywords for reading the search: those given, and otherwise these."""
        own = dict(self.how)
        dropped = [] if has_data else ["size", "sample_weight", "n_jobs"]
        if given.param not in (None, own.get("param")) and own.get("simpler") != "size":
            dropped += [] if isinstance(own.get("simpler"), Mapping) else ["simpler"]
        if given.metric not in (None, own.get("metric")):
            dropped.append("greater_is_better")
        inherited = {name for name in own if getattr(given, name) is None}.difference(dropped)
        return replace(given, **{name: own[name] for name in inherited})

    def _read(self, caller: Mapping[str, Any], results: Mapping[str, Any]) -> Curve:
        from onese.sources.fitted import estimator

        search = copy.copy(caller["self"])  # as it will be once fitted
        _keep_results(search, results)
        search.refit = self
        by_size = self.how.get("simpler") == "size"
        params = caller.get("params") or {}
        weights = [value for name, value in params.items() if name.endswith("sample_weight")]
        how = How(sample_weight=weights[-1] if by_size and weights else None)
        return estimator.read(search, caller.get("X"), caller.get("y"), how, sizes=by_size)


def _keep_results(search: Any, results: Any) -> str:
    """Save the work that a search would lose with an error, and return the words for that."""
    for name in ("scorer_", "best_estimator_"):  # left from an earlier fit
        vars(search).pop(name, None)
    search.cv_results_ = results
    return (
        "The search has kept its cv_results_, so onese.select(search, ...).refit(X, y) finishes "
        "the job without searching again."
    )


def _calling_search(results: Any) -> dict[str, Any] | None:
    """Return the variables of the ``fit`` that made these results.

    scikit-learn passes the table alone, which says nothing of repeated folds, of ``error_score``
    or of whose parameters these are.
    """
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_name == "fit":
            variables = dict(frame.f_locals)
            made_here = any(value is results for value in variables.values())
            if made_here and hasattr(variables.get("self"), "estimator"):
                return variables
        frame = frame.f_back
    return None
