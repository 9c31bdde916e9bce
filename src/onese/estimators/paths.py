"""The base of the path estimators: a penalised path cross-validated by glmnet's conventions."""

from __future__ import annotations

import copy
from dataclasses import replace
from functools import partial
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags

from onese.core import ModelInfo
from onese.core.curve import Params
from onese.core.rules import Rule, check_rule
from onese.core.sizes import Sizes
from onese.estimators import inputs
from onese.estimators.base import RuleCV, Which, fitting
from onese.estimators.folds import CV, Folds, Seed
from onese.estimators.formulas import DEVIANCE
from onese.estimators.models import Inputs, PenalisedModel
from onese.estimators.scoring import Scorer, Scoring
from onese.estimators.validation import Validated, Validation
from onese.sizing import wrappers
from onese.sizing.data import Matrix, Target
from onese.sources.fitted.inputs import constant_notes
from onese.sources.parameters import Parameter
from onese.sources.results import Results


class PathCV(RuleCV):
    """A family's estimator names its model as ``_kind``, and needs nothing more."""

    _kind: ClassVar[type[PenalisedModel]]

    def __init__(
        self,
        l1_ratio: float | ArrayLike = 1.0,
        *,
        lambdas: int | ArrayLike | None = None,
        penalty_factor: inputs.PenaltyFactor = None,
        cv: CV = 10,
        scoring: Scorer | None = None,
        rule: Rule | None = None,
        standardize: bool = True,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.lambdas = lambdas
        self.penalty_factor = penalty_factor
        self.cv = cv
        self.scoring = scoring
        self.rule = rule
        self.standardize = standardize
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Matrix,
        y: Target,
        sample_weight: ArrayLike | None = None,
        groups: Target | None = None,
        offset: ArrayLike | None = None,
    ) -> Self:
        """Cross-validate the path, fit it on all rows, and apply the rule.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (rows, features)
        y : array-like
        sample_weight : array-like of shape (rows,), optional
            Weights the fits, the scores and the folds.
        groups : array-like of shape (rows,), optional
            Passed to the splitter. With an integer ``cv``, each group stays in one fold.
        offset : array-like of shape (rows,), optional
            Added to the linear predictor, such as the log of an exposure; (rows, classes) for a
            multinomial model. Predicting and refitting then need one too.
        """
        with fitting(self) as draft:
            draft._fit(X, y, sample_weight, groups, offset)
        return self

    def predict(
        self, X: Matrix, which: Which = "chosen", offset: ArrayLike | None = None
    ) -> np.ndarray:
        """Return the predictions of ``model(which)``."""
        return self.model(which).predict(X, offset)

    def score(
        self,
        X: Matrix,
        y: Target,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """Return the chosen model's R², accuracy, D² (Poisson) or concordance (Cox)."""
        return self.model().score(X, y, sample_weight, offset)

    def coefficients(self, which: Which = "chosen") -> pd.Series | pd.DataFrame:
        """Return the intercept and coefficients by name; a column per class if more than two."""
        model, info = self.model(which), self.curve_.model
        table = np.column_stack([np.atleast_1d(model.intercept_), np.atleast_2d(model.coef_)])
        heading = f"Log odds of {info.event}" if len(getattr(self, "classes_", ())) == 2 else None
        names = pd.Index(["(Intercept)", *inputs.feature_names(self)], name=heading)
        if len(table) == 1:
            return pd.Series(table[0], index=names, name=which)
        return pd.DataFrame(table.T, index=names, columns=self.classes_)

    @property
    def penalty(self) -> str:
        """ "l1" unless the model is a ridge. ``SelectFromModel`` then keeps all that is nonzero."""
        return "l1" if self.l1_ratio_ else "l2"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _fit(
        self,
        X: Matrix,
        y: Target,
        sample_weight: ArrayLike | None,
        groups: Target | None,
        offset: ArrayLike | None,
    ) -> None:
        check_rule(self.rule)
        ratios = inputs.l1_ratios(self.l1_ratio)
        grid = None if self.lambdas is None else inputs.lambda_grid(self.lambdas)
        model = self._kind(needs_offset=offset is not None)
        for name in {"standardize", "penalty_factor", "ties"} & vars(self).keys():
            setattr(model, name, copy.copy(getattr(self, name)))
        data = model._read(X, y, sample_weight, offset)
        self.__dict__.update({name: v for name, v in vars(model).items() if name.endswith("_")})
        folds = Folds(self, data.X, data.y, groups)
        validation = Validation(model, data, folds, self._scoring(model))
        runs = [validation.run(ratio, grid, self.n_jobs) for ratio in ratios]
        results = self._results(validation, runs)
        self._choose(results)
        self._empty_cox_deviance = validation.empty_cox_deviance

        chosen = self.selection_.chosen
        self.l1_ratio_ = model.l1_ratio = chosen.params.get("l1_ratio", ratios[0])
        path = runs[ratios.index(self.l1_ratio_)].path
        # For any other penalty. A copy, since the caller may change the data later.
        self._template, self._path, self._problem = model, path, data.problem.detached()
        self.lambdas_, self.coef_path_, self.intercept_path_ = path
        if path.coefs.shape[1] == 1:
            self.coef_path_, self.intercept_path_ = path.coefs[:, 0], path.intercepts[:, 0]
        self.lambda_, self.lambda_min_ = chosen.x, self.selection_.best.x
        self.lambda_1se_ = None if self.curve_.se is None else self._one_se().x
        fitted = self.model()
        self.coef_, self.intercept_ = fitted.coef_, fitted.intercept_

    def _results(self, validation: Validation, runs: list[Validated]) -> Results:
        data, model = validation.data, validation.model
        scores = np.vstack([run.scores for run in runs])
        metric = validation.scoring.metric(scores)
        columns = {"lambda": np.concatenate([run.path.lambdas for run in runs])}
        if np.ndim(self.l1_ratio):
            columns["l1_ratio"] = np.repeat(
                [run.l1_ratio for run in runs], [len(run.scores) for run in runs]
            )
        best = min(runs, key=lambda run: np.fmin.reduce(validation.loss(run.scores)))
        is_empty_first = not best.path.coefs[0][:, data.factors > 0].any()
        is_constant = not data.problem.feature_sds.any()  # which spares the note a pass over X
        train = np.concatenate([validation.training_scores(run) for run in runs])
        return Results(
            kind="an estimator",
            parameters={name: Parameter.of(name, values) for name, values in columns.items()},
            is_grid=True,
            closed_ends=(is_empty_first, best.is_complete or best.path.lambdas[-1] == 0),
            metric=metric._replace(sign=1),
            splits=replace(validation.splits, values=metric.sign * scores),
            train=metric.sign * train,
            sizes=self._sizes(data, runs, best),
            make_model=partial(_unfitted, clone(model).set_params(l1_ratio=best.l1_ratio)),
            fit_model=_refit,
            model=self._describe(model, data, runs),
            rule=self.rule,
            notes=(
                *validation.folds.notes,
                *constant_notes(data.X if is_constant else None, data.truth[data.weights > 0]),
                *inputs.on_the_weights(data.weights),
            ),
        )

    def _sizes(self, data: Inputs, runs: list[Validated], best: Validated) -> Sizes:
        coefs = np.concatenate([run.path.coefs for run in runs]) if runs[1:] else best.path.coefs
        sizes = Sizes.of_path(coefs, getattr(self, "feature_names_in_", None))
        if best.l1_ratio:
            return sizes
        if (degrees := data.problem.effective_df(best.path)) is None:
            return sizes.without_counts()
        of_each = [degrees if run is best else np.full(len(run.scores), np.nan) for run in runs]
        return sizes._replace(degrees=np.concatenate(of_each))

    def _describe(self, model: PenalisedModel, data: Inputs, runs: list[Validated]) -> ModelInfo:
        info, sds = model._describe(data.truth), data.problem.feature_sds
        kind = None if runs[1:] else {0.0: "ridge", 1.0: "lasso"}.get(runs[0].l1_ratio)
        names = inputs.feature_names(self)
        return info._replace(
            name=f"{kind or 'elastic-net'} {info.name}",
            forced=tuple(names[i] for i in np.flatnonzero((data.factors == 0) & (sds > 0))),
            has_offset=model.needs_offset,
            feature_sds=tuple(sds.tolist()),
        )

    def _scoring(self, model: BaseEstimator, scorer: Scorer | None = None) -> Scoring:
        deviance_name, formulas = model._metrics()
        given = next(each for each in (scorer, self.scoring, DEVIANCE) if each is not None)
        return Scoring(given, formulas, deviance_name)

    def _model_at(self, penalty: float) -> BaseEstimator:
        if (positions := np.flatnonzero(self.lambdas_ == penalty)).size:
            return self._template._at(self._path, positions[0])
        return self._template._at(self._problem.path(np.array([penalty]), self.l1_ratio_), 0)


def _unfitted(template: PenalisedModel, params: Params) -> PenalisedModel:
    l1_ratio = params.get("l1_ratio", template.l1_ratio)
    return clone(template).set_params(penalty=params["lambda"], l1_ratio=l1_ratio)


def _refit(model: BaseEstimator, X: Matrix, y: Target, **given: object) -> BaseEstimator:
    """Fit a model, taking the weights and the offset through any Pipeline around it."""
    own = {name: given.pop(name, None) for name in ("sample_weight", "offset")}
    return model.fit(X, y, **wrappers.fit_keywords(model, **own), **given)
