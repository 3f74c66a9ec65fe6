"""A table and a choice of target, as the arrays that a model learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from knn_core.base.coded import Coded
from knn_core.base.errors import InputError
from knn_core.base.lazy import lazy
from knn_core.base.limits import LARGE_CELLS, MAX_CLASSES
from knn_core.base.matrices import Matrix, narrowed, of_columns, subset
from knn_core.base.parallel import portion, report
from knn_core.reading.table import Schema, Table
from knn_core.rules.metrics import METRICS
from knn_core.tables import canonical, screening
from knn_core.tables.clues import Choice, find_marks
from knn_core.tables.columns import Column, NumberColumn, TextColumn, column_of, is_numeric, plain_label, sorted_labels
from knn_core.tables.leaks import Leak, find_leaks
from knn_core.tables.pixels import PixelColumn, Pixels, find_pixels, pixels_of
from knn_core.tables.row_kinds import Marks, RowKind
from knn_core.tables.screening import find_column
from knn_core.tables.targets import TASKS, suggest_task

MAX_DISCRETE_VALUES = 20  # a number column with more is continuous: no two rows would be "the same" in it
_SCREENED_ROWS = 5_000

Encoded = tuple[Column, np.ndarray | Coded]  # a column, and its raw values


@dataclass(frozen=True, eq=False)
class Problem:
    """What to predict, and from what. Rows without a target are not here, and nor is a cell of an unused column."""

    schema: Schema
    target: str
    task: str
    columns: tuple[Column, ...]
    X: Matrix  # (n, features), raw: numbers (NaN where blank), days, and the codes of labels and texts
    y: np.ndarray  # (n,) index into `classes`, or the value
    classes: tuple[Any, ...]
    rows: np.ndarray  # (n,) each row's position in the table
    file_lines: np.ndarray  # the line of every row of the table, with a target or not
    left_out: dict[str, str]  # column name: why it is no feature
    row_kind: RowKind  # the new rows that its score is for
    marks: Marks
    plain_pixels: bool = False  # it was told to take an image's columns as numbers like any others

    @property
    def classify(self) -> bool:
        return self.task == "classification"

    @lazy
    def features(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @lazy
    def categorical(self) -> np.ndarray:
        return np.array([column.categorical for column in self.columns], dtype=bool)

    @lazy
    def column_order(self) -> list[int]:
        """The features in an order that does not depend on the file's."""
        return canonical.column_order(self.X, self.y, self.features)

    @lazy
    def keys(self) -> np.ndarray:
        """A random-looking key for each row, shared by the rows with the same features."""
        return canonical.fingerprints(self.X, self.column_order)

    @lazy
    def order(self) -> np.ndarray:
        """The rows in an order that does not depend on the file's, with copies side by side."""
        order = np.argsort(self.keys)
        ordered = self.keys[order]
        return np.lexsort((self.y, self.keys)) if (ordered[1:] == ordered[:-1]).any() else order

    @lazy
    def duplicates(self) -> int:
        """How many rows repeat an earlier one in every feature and in the target."""
        features = canonical.fingerprints(self.X, range(len(self.columns)), exact=True)
        keys = canonical.scramble(features) ^ canonical.fingerprints(self.y[:, None].astype(float), [0], exact=True)
        return len(keys) - len(canonical.run_starts(np.sort(keys)))

    @lazy
    def unlabelled_lines(self) -> np.ndarray:
        """The file's line numbers of the rows that have no target."""
        return np.delete(self.file_lines, self.rows)

    @lazy
    def leaks(self) -> tuple[Leak, ...]:
        """Features that all but fix the target. A subject or a time that rows are held out by is no leak."""
        rows = self.order[canonical.run_starts(self.keys[self.order])][:_SCREENED_ROWS]
        tried = [j for j in self.column_order if self.features[j] not in self.row_kind.columns]
        if len(self.columns) < 2 or len(rows) < 2:
            return ()
        columns, X = [self.columns[j] for j in tried], self.X[np.ix_(rows, tried)]
        return tuple(find_leaks(columns, X, self.y[rows], self.target, self.classes))

    @property
    def giveaways(self) -> tuple[str, ...]:
        """The columns of all the leaks."""
        return tuple(name for leak in self.leaks for name in leak.columns)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Sentences about features that the user should look at twice."""
        return tuple(f"{leak.text} {leak.advice}" for leak in self.leaks)

    @lazy
    def metrics(self) -> tuple[str, ...]:
        """The metrics that mean something on these columns."""
        numbers = (self.X[:, j] for j in np.flatnonzero(~self.categorical))
        vectors = len(self.columns) > 1 and not self.categorical.any()  # one column has no angles or correlations
        suits = {"any": True, "numbers": vectors, "discrete": not self.texts and all(map(_is_discrete, numbers))}
        return tuple(name for name, metric in METRICS.items() if suits[metric.needs])

    @lazy
    def texts(self) -> tuple[str, ...]:
        """The features that are free text."""
        return tuple(column.name for column in self.columns if isinstance(column, TextColumn))

    @lazy
    def pixels(self) -> Pixels | None:
        """How to see a row as an image, if it is one."""
        return pixels_of(self.columns, self.X)

    @lazy
    def pixel_names(self) -> tuple[str, ...]:
        return tuple(self.features[j] for j in self.pixels.columns) if self.pixels else ()

    def subjects(self, name: str) -> np.ndarray:
        """Each row's subject by a marked column or by a feature, as a number. NaN is a blank."""
        return self.marks.subjects[name] if name in self.marks.subjects else self._feature(name)

    def times(self, name: str) -> np.ndarray:
        return self.marks.times[name] if name in self.marks.times else self._feature(name)

    def new_in(self, kind: RowKind) -> set[str]:
        """The columns in which rows of this kind are bound to be new: its own, and any other names of its subject."""
        if kind.group is None:
            return set(kind.columns)
        subjects = pd.factorize(self.subjects(kind.group))[0]
        named = np.flatnonzero([column.categorical and len(column.levels) > subjects.max() for column in self.columns])
        pairs = (pd.DataFrame({"label": self.X[:, j], "subject": subjects}).drop_duplicates() for j in named)
        return {
            *kind.columns,
            *(self.features[j] for j, pair in zip(named, pairs, strict=True) if pair["label"].is_unique),
        }

    def _feature(self, name: str) -> np.ndarray:
        if name not in self.features:
            raise InputError(f"{name!r} is no feature. To hold rows out by it, give it to make_problem as well.")
        j = self.features.index(name)
        return np.where(self.columns[j].is_blank(self.X[:, j]), np.nan, self.X[:, j])

    def labelled(self, answers: np.ndarray) -> np.ndarray:
        """Class indices as their labels. Values stay as they are."""
        return pd.Series(self.classes).to_numpy()[answers] if self.classify else answers

    def only(self, features: Sequence[str]) -> "Problem":
        """The same rows with some of the features, in the order given."""
        if not features or not set(features) <= set(self.features):
            raise InputError(f"Choose features among {screening.listed(list(self.features))}.")
        kept = [self.features.index(name) for name in dict.fromkeys(features)]
        dropped = {name: screening.NOT_CHOSEN for name in self.features if name not in features}
        columns = tuple(self.columns[j] for j in kept)
        return replace(self, columns=columns, X=subset(self.X, columns=kept), left_out=self.left_out | dropped)

    def take(self, rows: np.ndarray) -> "Problem":
        """Some of the rows, by their positions in X."""
        return replace(self, X=subset(self.X, rows), y=self.y[rows], rows=self.rows[rows], marks=self.marks.take(rows))


def _is_discrete(values: np.ndarray) -> bool:
    """Few values, and either whole or repeating: five measurements are few, but not discrete."""
    if len(pd.unique(values[:200])) > MAX_DISCRETE_VALUES + 1:
        return False
    distinct = pd.unique(values[~np.isnan(values)])
    repeating = 2 * len(distinct) <= len(values) or (distinct == np.round(distinct)).all()
    return len(distinct) <= MAX_DISCRETE_VALUES and bool(repeating)


def make_problem(
    table: Table,
    target: str,
    task: str | None = None,
    features: Sequence[str] | None = None,
    classes: Sequence[Any] | None = None,
    *,
    group: Choice = None,
    time: Choice = None,
    hold_out: tuple[str, Any] | None = None,
    pixels: bool = True,
) -> Problem:
    """The problem of predicting `target`. Without `features`, every column that would not mislead is one.

    `classes` may name labels that no row has yet. The next three say what new rows will be, as in `fit_table`.
    Without `pixels`, the columns of an image are numbers like any others.
    """
    target = find_column(table, target)
    task = task or ("classification" if classes else suggest_task(table, target))
    if task not in TASKS:
        raise InputError(f"The task must be 'classification' or 'regression', not {task!r}.")
    values = table.column(target)
    answers, labels = _read_classes(values, classes) if task == "classification" else (_read_values(values), ())
    rows = np.flatnonzero(answers >= 0 if task == "classification" else ~np.isnan(answers))
    y = answers[rows]
    if features is None and not len(rows):
        raise InputError(f"No row has a value for {target!r}. Choose another target.")

    with portion(0, 0.7):
        found = find_pixels(table, target) if pixels else {}
        encoded, reasons = _screen(table, target, rows, y, task == "classification", found)
    names = _default_features(table, target, reasons) if features is None else _named(table, target, features)
    columns, raws = zip(*(encoded.get(name) or _encode(table, name, rows) for name in names), strict=True)
    X = of_columns(raws, (len(rows), len(names)))
    kept = set(names)
    left_out = {name: reason or screening.NOT_CHOSEN for name, reason in reasons.items() if name not in kept}
    kind, marks = find_marks(table, target, list(left_out), rows, group, time, hold_out)
    with portion(0.7, 1):
        schema, lines = table.schema([*names, target, *marks.times]), np.asarray(table.lines)
    return Problem(schema, target, task, columns, X, y, labels, rows, lines, left_out, kind, marks, not pixels)


def _read_classes(values: pd.Series, fixed: Sequence[Any] | None) -> tuple[np.ndarray, tuple[Any, ...]]:
    """Each row's index into the sorted labels (-1 where blank), and those labels."""
    codes, found = pd.factorize(values)
    if len(found) > MAX_CLASSES:
        advice = "Choose regression, or another target." if is_numeric(values) else "Choose another target."
        raise InputError(f"{values.name!r} has {len(found):,} values; the limit is {MAX_CLASSES:,} classes. {advice}")
    labels = sorted_labels([*found.tolist(), *(fixed or ())])
    index = {label: position for position, label in enumerate(labels)}
    return np.array([*(index[plain_label(label)] for label in found.tolist()), -1], dtype=np.int64)[codes], labels


def _read_values(values: pd.Series) -> np.ndarray:
    if not is_numeric(values) and values.notna().any():
        converted = pd.to_numeric(values.astype(str), errors="coerce")
        if (words := values[values.notna() & converted.isna()]).size:
            raise InputError(
                f"Regression needs numbers, but {values.name!r} holds {str(words.iloc[0])!r}. "
                "Choose classification, or another target."
            )
        values = converted
    numbers = NumberColumn(str(values.name)).encode(values)
    if (np.abs(numbers) > 1e150).any():
        raise InputError(f"{values.name!r} has values beyond 1e150, whose errors cannot be squared. Use larger units.")
    return numbers


def _encode(table: Table, name: str, rows: np.ndarray) -> Encoded:
    some, stored = None if len(rows) == table.height else rows, table.stored[name]
    values = table.column(name, some)
    column = column_of(name, values, table.kinds[name])
    if isinstance(stored, Coded) and some is None:  # then the codes need no copy
        return column, Coded(stored.codes, column.encode(pd.Series(stored.values)))
    raw = column.encode(values)
    return column, narrowed(raw) if table.size > LARGE_CELLS else raw


def _screen(
    table: Table, target: str, rows: np.ndarray, y: np.ndarray, classify: bool, pixels: dict[str, PixelColumn]
) -> tuple[dict[str, Encoded], dict[str, str | None]]:
    """The columns that had to be encoded to be judged, and for every column the reason against it or None."""
    encoded: dict[str, Encoded] = {}
    reasons: dict[str, str | None] = {}
    for name in [each for each in table.kinds if each != target]:
        report(len(reasons) / len(table.kinds))
        reasons[name] = screening.IDENTIFIER if table.kinds[name] == "identifier" else None
        if name in pixels:  # even one that is always blank paper, so that the image stays whole
            encoded[name] = pixels[name], _encode(table, name, rows)[1]
        elif reasons[name] is None:
            column, raw = encoded[name] = _encode(table, name, rows)
            reasons[name] = screening.reason_to_leave_out(raw[:].astype(float, copy=False), column, y, classify)
    return encoded, reasons


def _default_features(table: Table, target: str, reasons: dict[str, str | None]) -> list[str]:
    """The columns with nothing against them or, when there are none, the least bad."""
    counters = [name for name in reasons if table.kinds[name] == "identifier" and is_numeric(table.column(name))]
    for names in (
        [name for name, reason in reasons.items() if reason is None],
        [name for name, reason in reasons.items() if reason == screening.RECODED],
        [name for name, reason in reasons.items() if reason in (screening.IDLE_WORDS, screening.NAMES)],
        counters if len(counters) == len(reasons) else [],  # x = 1, 2, 3, ... beside y and nothing else
        [name for name, reason in reasons.items() if reason == screening.CONSTANT and table.height == 1],
    ):
        if names:
            return names
    if not reasons:
        raise InputError(f"The table has no column besides {target!r}. Add one to predict from.")
    details = " ".join(f"{name!r}: {reason}" for name, reason in list(reasons.items())[:4])
    raise InputError(f"No column is left to predict {target!r} from. {details} Choose features to use them anyway.")


def _named(table: Table, target: str, features: Sequence[str]) -> list[str]:
    names = [find_column(table, name) for name in ([features] if isinstance(features, str) else features)]
    if not names:
        raise InputError("Choose at least one feature.")
    if target in names:
        raise InputError(f"{target!r} is the target, so it cannot also be a feature.")
    return list(dict.fromkeys(names))
