"""What a column's name says, in any case or spacing."""

import re
from collections.abc import Iterable, Iterator

from onese.core.metric_names import AVERAGE, FILLER, look_up
from onese.core.names import bare, has_minus, meaning, squash
from onese.sources.tables import dialects
from onese.sources.tables.dialects import TRAINING, Dialect

PREFIX = re.compile(
    r"^(?:(?P<parameter>params[._ ]|config[./](?:\w+/)*)|metrics\.|summary\.|user_attrs[_ ]|"
    r"values_(?=\D))",
    re.IGNORECASE,
)
_LONGEST_NAME = 200
_FOLD = re.compile(r"(?:fold|split|resample|cv)(\d+)(?!fold|\d)")
_REPEAT = re.compile(r"(?:repetition|repeat|rep)(\d+)")
_DIALECT_NAMES = {name for dialect in dialects.DIALECTS.values() for name in dialect.roles}


def key(name: object) -> str:
    """Squash a name, keeping the signs that mean something."""
    text = str(name)[:_LONGEST_NAME].replace("±", "plusminus").replace("+/-", "plusminus")
    return squash(f"neg{text}" if has_minus(text) else text)


def unprefixed(name: str, others: Iterable[str] = ()) -> str:
    """Return a name without a tracker's prefix, unless one of the others would then equal it."""
    short = PREFIX.sub("", name)
    is_rival = (PREFIX.match(other) and PREFIX.sub("", other) == short for other in others)
    return short if sum(map(bool, is_rival)) < 2 else name


def dialect_of(names: list[str]) -> Dialect:
    """Return the first dialect whose signature the columns have."""
    keys = set(map(key, names))
    return next(
        dialect
        for dialect in dialects.DIALECTS.values()
        if all(keys & set(either.split("|")) for either in dialect.signature.split())
    )


def _trim(text: str, words: str) -> str:
    return re.sub(f"^({words})+|({words})+$", "", text)


def is_unnamed_metric(name: str) -> bool:
    """Tell whether a name is only a word such as "mean" or "estimate"."""
    text = key(name)
    return text == "cvm" or (not _trim(text, FILLER) and bool(re.search(AVERAGE, text)))


def may_order(name: str) -> bool:
    """Tell whether a name is that of a parameter that orders complexity, one way or the other."""
    return bool(meaning(name).simpler or meaning(name).scale) or key(bare(name)) == "k"


def is_parameter(name: str) -> bool:
    """Tell whether a name is that of a hyperparameter."""
    return may_order(name) or key(bare(name)) in dialects.PARAMETERS.split()


def role(name: str, dialect: Dialect = dialects.DIALECTS["plain"]) -> str | None:
    """Say what a column holds, where its name alone tells."""
    text = key(name)
    if text in dialect.roles:
        return dialect.roles[text]
    if re.search(TRAINING, text) and not is_parameter(name):
        return "train"
    if fold_in(name) and not re.search(r"time(fold|split)\d", text):
        return "fold values"
    if look_up(text) or look_up(name[:_LONGEST_NAME]) or is_unnamed_metric(name):
        return "mean"
    if text.endswith("count") and role(text.removesuffix("count"), dialect) == "mean":
        return "count"
    if meaning(name).size_name:
        return "size"
    return next((r for r, names in dialects.PLAIN_ROLES.items() if re.fullmatch(names, text)), None)


def fold_in(name: str) -> tuple[str, int, int] | None:
    """Split a name such as "rmse_fold3" or "Fold3.Rep2" into the metric, repeat and fold."""
    text = key(name)
    fold = _FOLD.search(f"fold{text}" if name.isdecimal() else text)
    if fold is None:
        return None
    rest = fold.string[: fold.start()] + fold.string[fold.end() :]
    return _trim(_REPEAT.sub("", rest), "cv"), repeat_in(name) or 0, int(fold[1])


def repeat_in(label: object) -> int | None:
    """Return the repeat that a label such as "Fold3.Rep2" names."""
    found = _REPEAT.search(key(label))
    return int(found[1]) if found else None


def _spread_readings(name: str) -> Iterator[tuple[str, str]]:
    text = key(name)
    if text in dialects.UNCLEAR:
        yield "unclear", ""
        return
    for kind, words in dialects.SPREADS.items():
        for word in words.split():
            for found in re.finditer(f"(?={word})", text) if word in text else ():
                yield kind, text[: found.start()] + text[found.start() + len(word) :]


def spread_of(name: str, mean: str) -> tuple[str, bool] | None:
    """Say what kind of spread a column would be for the means, and if its name points to them."""
    for kind, rest in _spread_readings(name):
        if rest and _trim(rest, AVERAGE) == _trim(key(mean), AVERAGE):
            return kind, True
        same_metric = look_up(rest) and look_up(rest) == look_up(mean)
        if same_metric or _trim(rest, FILLER) in ("", _trim(key(mean), FILLER)):
            return kind, False
    return None


def is_training(name: str, mean: str) -> bool:
    """Tell whether a training column holds the same metric as the means."""
    rest = re.sub(TRAINING, "", key(name))
    return _trim(rest, FILLER) == _trim(key(mean), FILLER)


def is_known(name: str) -> bool:
    """Tell the name of a column from a title or other text."""
    return len(name) < 80 and bool(
        key(name) in _DIALECT_NAMES
        or is_parameter(name)
        or role(name) not in (None, "unused", "train")
        or spread_of(name, "")
    )
