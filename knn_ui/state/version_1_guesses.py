"""The guesses of release 1.0.0, frozen for the scenes that depend on them. They share no code with today's."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from knn_core.reading.table import Table

_SUREST = {"target", "label", "outcome"}
_SURE = {"survived", "churn", "churned", "exited", "attrition", "diagnosis", "species", "fraud", "spam"}
_LIKELY = {"class", "classes", "classification", "response", "default"}
_AMOUNTS = {"profit", "price", "saleprice", "mpg"}
_CALENDAR = {"year", "quarter", "month", "week", "weekday", "day", "date"}


def _numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf"


def is_category(table: Table, name: str) -> bool:
    return table.kinds[name] == "category" or table.column(name).dtype.kind not in "iufM"


def target(table: Table) -> str:
    names = list(table.kinds)

    def varies(name: str) -> bool:
        kind = table.kinds[name]
        most = 1_000 if kind == "category" else np.inf
        return kind in ("number", "category") and 1 < table.column(name).nunique() <= most

    words = {
        name: re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""] for name in names
    }
    usable = list(filter(varies, names)) or names
    usable = [name for name in usable if words[name][0] not in _CALENDAR] or usable
    first, last = usable[0], usable[-1]

    def named(hints: set[str], among: list[str]) -> list[str]:
        return [name for name in among[::-1] if words[name][-1] in hints]

    if table.has_header:
        after_identifier = next(iter(table.kinds.values())) == "identifier"
        leads = after_identifier and _numeric(table.column(first)) and set(table.column(first).unique()) == {0, 1}
    else:
        codes, classes = pd.factorize(table.column(first))
        in_blocks = len(classes) <= min(10, len(codes) / 5) and bool((np.diff(codes) >= 0).all())
        two_labels = len(classes) == 2 and not _numeric(table.column(first))
        leads = (in_blocks or two_labels) and task(table, last) == "regression"
    found = named(_SUREST, usable) + named(_LIKELY, [last]) + named(_SURE, usable) + [last] * (last.casefold() == "y")
    found += named(_LIKELY, [first]) + [last] * (table.column(last).nunique() == 2)
    return [*found, *named(_LIKELY, usable), *named(_AMOUNTS, usable), *[first] * leads, last][0]


def task(table: Table, target: str) -> str:
    values = table.column(target).dropna()
    labels = table.kinds[target] == "category" or not _numeric(values)
    return "classification" if labels or ((values % 1 == 0).all() and values.nunique() <= 10) else "regression"


def features(table: Table, target: str, task: str) -> tuple[str, ...]:
    """The columns with nothing against them or, when there are none, the least bad."""
    classify, values = task == "classification", table.column(target).dropna()
    y = pd.factorize(values)[0] if classify else pd.to_numeric(values.astype(object), errors="coerce").to_numpy(float)
    faults = {name: _fault(table, name, values.index, y, classify) for name in table.kinds if name != target}

    def having(fault: str) -> list[str]:
        return [name for name in faults if faults[name] == fault]

    counters = [name for name in having("identifier") if _numeric(table.column(name))]
    return tuple(
        having("")
        or having("recoded")
        or counters * (len(counters) == len(faults))
        or having("constant") * (table.height == 1)
    )


def _fault(table: Table, name: str, rows: pd.Index, y: np.ndarray, classify: bool) -> str:
    if table.kinds[name] in ("identifier", "text"):
        return table.kinds[name]
    values, category = table.column(name).loc[rows], is_category(table, name)
    if not (filled := values.notna().to_numpy()).any():
        return "empty"
    if values.dtype.kind == "M" and not category:
        values = (values - pd.Timestamp(0)) / pd.Timedelta(days=1)
    raw = (pd.factorize(values)[0] if category else values.to_numpy()).astype(float)
    low, high = np.nanmin(raw), np.nanmax(raw)
    if high / 2 - low / 2 <= 2 * np.spacing(max(abs(low), abs(high))):
        return "constant"
    recodes = _pairs_off if classify or category else _is_proportional
    where_filled = filled.mean() > 0.5 and recodes(raw[filled], y[filled])
    return "recoded" if where_filled or (category and not filled.all() and recodes(raw, y)) else ""


def _pairs_off(raw: np.ndarray, y: np.ndarray) -> bool:
    (codes, values), (answers, targets) = pd.factorize(raw), pd.factorize(y)
    if not len(values) == len(targets) == len(pd.unique(codes * len(targets) + answers)) <= len(y) / 2:
        return False
    orders = math.lgamma(len(y) + 1) - sum(math.lgamma(count + 1) for count in np.bincount(answers))
    return orders - math.lgamma(len(values) + 1) > math.log(100)


def _is_proportional(raw: np.ndarray, y: np.ndarray) -> bool:
    with np.errstate(all="ignore"):
        forms = ((raw, y), (raw, np.log(y)), (np.log(raw), y))
        return len(y) >= 20 and any(1 - np.corrcoef(a, b)[0, 1] ** 2 < 1e-8 for a, b in forms)


def axes(table: Table, features: Sequence[str], weights: Mapping[str, float], first: Sequence[str]) -> tuple[str, ...]:
    known = [name for name in features if name in table.kinds]
    known.sort(key=lambda name: (name not in first, is_category(table, name), -weights.get(name, 1)))
    return tuple(sorted(known[:2], key=lambda name: first.index(name) if name in first else 2))
