"""Guessing which column to predict and whether it holds classes or amounts, and knowing when the guess is weak."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from knn_core.base.limits import MAX_CLASSES
from knn_core.reading.table import Table
from knn_core.reading.values.kinds import ID_NAME, MEASURE_NAME, TIME_NAME, words_of
from knn_core.tables.columns import is_numeric
from knn_core.tables.pixels import likely_pixels
from knn_core.tables.screening import find_column

TASKS = CLASSIFICATION, REGRESSION = ("classification", "regression")
FEW_VALUES = 10  # whole numbers with no more values than this are usually classes
MANY_VALUES = 100  # and with more than this, amounts
SURE_POINTS, SURE_LEAD = 45, 20
OFFERED = 4
_PEEK, _PEEK_COLUMNS = 5_000, 200

_PRICE = r"(sale|selling|house|list)?prices?|precio|prix|preis|prezzo|preço|medv|charges|salary|profit|mpg"
_PRICE_NAME = re.compile(rf"(^| )({_PRICE})( (in )?(usd|eur|gbp|inr|euros?|dollars?|k|lakhs?))?$|house value$")
_CLASS_NAME = re.compile(
    r"(^| )(class|classes|label|category|type|kind|digit|species|cluster|group|code|cultivar)( id)?$"
)
# What a name is worth, by the first pattern that fits. A ticket's class and an earlier default are features.
_NAME_POINTS = tuple(
    (re.compile(pattern), points)
    for pattern, points in (
        (r"(^| )(sex|gender)$|^(marital|employment|smoking) ", -45),
        (r"(^| )(target|label|outcome)s?( (variable|value|class|name))?$", 110),
        (r"(^| )(survived|churn|churned|exited|attrition|diagnosis|species|fraud|spam)( (flag|status|yn))?$", 80),
        (r"^(class|classes|classification|response|result|decision)$|^(is )?default(ed)?( |$)", 55),
        (_PRICE_NAME.pattern, 50),
        (
            r"(^| )(status|approved|deny|denied|purchased?|converted|left|admit(ted)?|passed|winner|y)$",
            25,
        ),
        (r"(^| )(died|death|disease)$", 25),
        (r"(^| )(sales|revenue|cost|wage|income|rent|value|quality|rating|score|strength|yield|count|cnt)$", 20),
        (r"(^| )(class|response|result|default|category|variety)$", 15),
    )
)
_CALENDAR = re.compile(r"^(year|quarter|month|week|weekday|day|date)( |$)")


@dataclass(frozen=True)
class Suggestion:
    """The likeliest answers, best first. Unless it is `sure`, a person should be asked."""

    choices: tuple[str, ...]
    sure: bool


def suggest_target(table: Table) -> str:
    """The column that is likeliest to be the one to predict."""
    return guess_target(table).choices[0]


def suggest_task(table: Table, target: str) -> str:
    return guess_task(table, target).choices[0]


def guess_target(table: Table) -> Suggestion:
    """Each column earns points for its name, its place and its values."""
    if table.target:
        return Suggestion((table.target,), sure=True)
    names, pixels = list(table.kinds), likely_pixels(table)
    usable = [name for name in names if name not in pixels and _could_be_target(table, name)] or names
    words = {name: words_of(name) if table.has_header else "" for name in usable}
    usable = [name for name in usable if not (_CALENDAR.match(words[name]) or ID_NAME.search(words[name]))] or usable
    sizes = {name: _peek(table.column(name)).nunique() for name in usable}
    labels = [name for name in usable if table.kinds[name] == "category" or sizes[name] == 2]
    few_flags = list(sizes.values()).count(2) <= 3
    after_identifier = usable[0] != names[0] and table.kinds[names[0]] == "identifier"
    sorted_by_first = not table.has_header and usable[-1] not in labels and _in_blocks(table.column(usable[0]))

    def points(place: int, name: str) -> tuple[int, bool]:
        """The points, and whether any are for more than its place."""
        first, last, early = place == 0, name == usable[-1], place < 3 and sizes[name] == 2
        named = next((worth for pattern, worth in _NAME_POINTS if pattern.search(words[name])), 0)
        named += 30 if words[name] == "y" and (last or "x" not in words.values()) else -25 * (words[name] == "y")
        hints = (
            (last, 30),
            (last and name in labels, 15),
            (first, 10),
            (early, 31 if named or few_flags or after_identifier else 10),
            (labels == [name], 15),
        )
        clues = (
            (early and 25 <= named < 50, 20),
            (early and first and after_identifier, 10),
            (last and len(usable) <= 2, 60),
            (last and (labels == [name] or (name in labels and not table.has_header)), 20),
            (first and sorted_by_first, 45),
        )
        total = named + sum(worth for found, worth in (*hints, *clues) if found)
        return total, named > 0 or any(found for found, _ in clues)

    earned = {name: points(place, name) for place, name in enumerate(usable)}
    ranked = sorted(usable, key=lambda name: earned[name][0])[::-1]  # of equals, the later first
    (best, backed), (second, _) = [*(earned[name] for name in ranked), (0, False)][:2]
    return Suggestion(tuple(ranked[:OFFERED]), sure=backed and best >= SURE_POINTS and best - second >= SURE_LEAD)


def _peek(values: pd.Series) -> pd.Series:
    return values.iloc[np.random.RandomState(0).randint(len(values), size=_PEEK)] if len(values) > _PEEK else values


def _in_blocks(values: pd.Series) -> bool:
    """Whether the rows are sorted into a few classes."""
    codes, classes = pd.factorize(values)
    return len(classes) <= min(FEW_VALUES, len(codes) / 5) and bool((np.diff(codes) >= 0).all())


def _could_be_target(table: Table, name: str) -> bool:
    values, kind = table.column(name), table.kinds[name]
    if kind == "number":
        return bool(values.min() < values.max()) if values.notna().any() else False
    return kind == "category" and 1 < values.nunique() <= MAX_CLASSES


def guess_task(table: Table, target: str) -> Suggestion:
    """Labels are classes and fractions are amounts. Whole numbers go by their name, their number and their order."""
    target = find_column(table, target)
    values, words = table.column(target), words_of(target) if table.has_header else ""
    classes, amounts = TASKS, TASKS[::-1]
    if table.kinds[target] == "category" or not is_numeric(values):
        return Suggestion(classes, sure=True)
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    numbers = numbers[np.isfinite(numbers)]
    if (numbers != np.round(numbers)).any() or len(distinct := pd.unique(numbers)) > MAX_CLASSES:
        return Suggestion(amounts, sure=True)
    repeating = len(numbers) >= 2 * len(distinct)
    if len(distinct) <= 2 or (_CLASS_NAME.search(words) and (repeating or len(distinct) <= FEW_VALUES)):
        return Suggestion(classes, sure=True)
    codes = np.ptp(distinct) < 2 * len(distinct)  # 1, 2, 3 and so on, perhaps with a few missing
    if _PRICE_NAME.search(words) or len(distinct) == len(numbers) or not (repeating or codes):
        return Suggestion(amounts, sure=True)
    if len(distinct) <= FEW_VALUES:
        return Suggestion(classes, sure=len(distinct) <= 3 or words in ("target", "outcome"))
    named = MEASURE_NAME.search(words.replace("target", "")) or TIME_NAME.search(words)
    if named or not codes or len(distinct) > MANY_VALUES:
        return Suggestion(amounts, sure=True)
    if _order_means_nothing(table, target):
        return Suggestion(classes, sure=False)
    sizes = values.value_counts()
    return Suggestion(amounts, sure=distinct.min() > 1 or sizes.max() > 2 * sizes.min())  # amounts thin out at the ends


def _order_means_nothing(table: Table, target: str) -> bool:
    """Whether the other columns tell the target's values apart, but 7 is no more like 8 than like any other."""
    rows = _peek(table.column(target)).index.unique().to_numpy()
    names = [name for name, kind in table.kinds.items() if kind == "number" and name != target]
    X = table.rows(rows, names[:_PEEK_COLUMNS]).rank(pct=True).fillna(0.5)
    groups = X.groupby(table.column(target, rows))
    centres, sizes = groups.mean(), groups.size()
    centres, sizes = centres[sizes >= 3], sizes[sizes >= 3]
    if len(sizes) <= FEW_VALUES or not X.shape[1]:
        return False
    between, luck = centres.var().sum(), groups.var().mean().sum() * (1 / sizes).mean()
    return bool(between > 3 * luck and centres.diff().pow(2).mean().sum() > 0.6 * 2 * between)
