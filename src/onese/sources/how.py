"""The keywords that say how to read a source."""

from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any

from onese.core import checks, order
from onese.core.splits import SE_METHODS


@dataclass(frozen=True, eq=False)
class How:
    """The ``**how`` keywords, documented in :func:`onese.as_curve`. ``None`` is "not given"."""

    param: Any = None
    simpler: order.Simpler = None
    metric: str | None = None
    se: str | None = None
    sd: str | None = None
    size: Any = None
    greater_is_better: bool | None = None
    n_folds: int | None = None
    se_method: str | None = None
    sample_weight: Any = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        checks.one_of(self.greater_is_better, "greater_is_better", (None, True, False))
        checks.one_of(self.se_method, "se_method", (None, *SE_METHODS))
        if self.n_folds is not None:
            checks.fold_count(self.n_folds)
        object.__setattr__(self, "simpler", order.normalise(self.simpler))

    @classmethod
    def parse(cls, keywords: dict[str, Any]) -> "How":
        """Check the keywords' spelling and values."""
        check_spelling(keywords, KEYWORDS)
        return cls(**keywords)

    def refuse(self, *names: str, because: str) -> None:
        """Raise if one of these keywords was given: ignoring it would mislead."""
        for name in names:
            if getattr(self, name) is not None:
                raise ValueError(f"{name}= doesn't apply here: {because}. Leave it out.")


KEYWORDS = tuple(field.name for field in fields(How))


def check_spelling(keywords: Any, known: tuple[str, ...], kind: str = "keyword") -> None:
    """Raise for the first name that isn't known, suggesting the nearest one."""
    for name in keywords:
        if name not in known:
            hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, known, 1))
            raise TypeError(f"Unknown {kind} {name!r}.{hint} The {kind}s are {', '.join(known)}.")
