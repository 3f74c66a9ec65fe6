"""A second table with its answers."""

import math
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np
import pandas as pd

from knn_core.base.checks import whole_number
from knn_core.base.errors import InputError
from knn_core.base.lazy import lazy
from knn_core.base.limits import MAX_CLASSES
from knn_core.base.matrices import Matrix, picked
from knn_core.base.parallel import portion
from knn_core.predicting.arrivals import Arrivals
from knn_core.predicting.matching import Matched
from knn_core.reading.table import Table
from knn_core.table import LabelFinder, name_key
from knn_core.tables import canonical
from knn_core.tables.answers import CAUTIONS, Answers, answer_rows
from knn_core.tables.blocks import Blocks
from knn_core.tables.columns import CategoryColumn, NumberColumn, label_text
from knn_core.tables.naming import nearest_rows, row_names
from knn_core.tables.problem import Problem
from knn_core.tables.row_kinds import LIKE_THESE, RowKind
from knn_core.tables.table_model import TableModel
from knn_core.validation.held_out import HeldOut, best_guess
from knn_core.validation.scores import Scores

FEWEST_NEAR = 60
_BLOCK_CELLS = 2_000_000  # rows are answered in blocks, to bound the memory for their vote shares


def answer_all(model: TableModel, raw: Matrix, unreadable: np.ndarray, kind: RowKind = LIKE_THESE) -> Answers:
    """The answers to any number of raw rows."""
    size = _BLOCK_CELLS // max(len(model.problem.classes), raw.shape[1], 20)
    parts = []
    for start in range(0, max(len(raw), 1), size):
        rows = slice(start, start + size)
        with portion(start / max(len(raw), 1), min((start + size) / max(len(raw), 1), 1)):
            parts.append(answer_rows(model, raw[rows], model.poll(raw[rows]), unreadable[rows], kind))
    return Answers.join(parts)


@dataclass(frozen=True, eq=False)
class Promise:
    """The rows of one kind, and how held-out rows of that kind fared. A tiny table spares none."""

    arrivals: Arrivals
    held_out_for: Callable[[RowKind], HeldOut | None]

    @property
    def held_out(self) -> HeldOut | None:
        """Rows of a kind that the table is too small to hold out are judged by any that it can."""
        return self.held_out_for(self.arrivals.kind) or self.held_out_for(LIKE_THESE)

    @lazy
    def ahead(self) -> np.ndarray:
        """A row that does not say when it is counts as far ahead as the furthest that was tested."""
        return np.nan_to_num(self.arrivals.ahead, nan=self.held_out.ahead.max() if self.held_out else 0.0)

    @lazy
    def scores(self) -> Scores | None:
        """Of the held-out rows or, for later rows, of those that lay no further ahead than these."""
        if self.held_out is None:
            return None
        near = self.held_out.ahead <= self.ahead.max(initial=0) * (1 + 1e-9)
        scores = self.held_out.scores
        return scores.among(near) if FEWEST_NEAR <= near.sum() < len(near) else scores


def answer_parts(model: TableModel, matched: Matched, parts: Sequence[Promise]) -> Answers:
    """The answers in the table's order, each with the cautions that fit its kind."""
    found, done, total = [], 0, max(len(matched.raw), 1)
    for part in parts:
        rows = part.arrivals.rows if len(parts) > 1 else slice(None)
        start, done = done, done + len(part.arrivals.rows)
        with portion(start / total, (start + done) / 2 / total):
            held_out = part.held_out if part.arrivals.kind or not model.problem.classify else None
        with portion((start + done) / 2 / total, done / total):
            answers = answer_all(model, picked(matched.raw, rows), matched.unreadable[rows], part.arrivals.kind)
        found.append(held_out.cautioned(answers, part.ahead) if held_out else answers)
    return (
        found[0]
        if len(parts) == 1
        else Answers.join(found).take(np.argsort(np.concatenate([part.arrivals.rows for part in parts])))
    )


@dataclass(frozen=True, eq=False)
class Predictions:
    """One answer for each row of `table`, in order."""

    model: TableModel
    table: Table
    matched: Matched
    parts: tuple[Promise, ...]  # the largest first; there is always one
    answers: Answers

    @property
    def problem(self) -> Problem:
        return self.model.problem

    @property
    def expected(self) -> float:
        """The accuracy or R² to expect on these rows, given what kind they are. NaN if there is no score."""
        shares = [len(part.arrivals.rows) / len(self.raw) if len(self.raw) else 1 for part in self.parts]
        return sum(
            share * (part.scores.score if part.scores else math.nan)
            for share, part in zip(shares, self.parts, strict=True)
        )

    @lazy
    def interval(self) -> tuple[np.ndarray, np.ndarray] | None:
        """For values, the low and the high end of each row's interval."""
        if self.problem.classify:
            return None
        ends = np.empty((2, len(self.raw)))
        for part in self.parts:
            if part.held_out is None or (margin := part.held_out.margin) is None:
                return None
            ends[:, part.arrivals.rows] = margin.around(self.answers.take(part.arrivals.rows), part.ahead)
        return ends[0], ends[1]

    @property
    def raw(self) -> Matrix:
        """The rows as the model read them. `model.explain(raw[i])` explains row i."""
        return self.matched.raw

    @lazy
    def names(self) -> dict[str, str]:
        """What each of our columns is called in `frame`: `prediction_2` if the file has its own `prediction`."""
        return _free_names(self._results, self.table.kinds)

    @lazy
    def _results(self) -> dict[str, np.ndarray]:
        problem, answers = self.problem, self.answers
        columns = {"prediction": problem.labelled(answers.answer)}
        if problem.classify:
            columns["vote_share"] = answers.share
            columns |= {
                f"share_{label}": shares for label, shares in zip(problem.classes, answers.shares.T, strict=False)
            }
        elif self.interval:
            columns["low"], columns["high"] = self.interval
        return columns | {"cautions": answers.cautions}

    def beside(self, rows: pd.DataFrame) -> pd.DataFrame:
        """These input rows, followed by our columns."""
        return _followed_by(rows, self._ours({}))

    def _ours(self, more: dict[str, np.ndarray]) -> pd.DataFrame:
        names = self.names | _free_names(more, [*self.table.kinds, *self.names.values()])
        return pd.DataFrame({names[name]: values for name, values in (self._results | more).items()})

    def blocks(self, training: Table | None = None, count: int = 3) -> Blocks:
        """`frame` or, given the training table, `with_neighbours`, for `to_csv` to write in little memory."""
        ours = self._ours({} if training is None else self._neighbours(training, count))
        table = copy(self.table)  # as in `Blocks.typed`; nor do they keep the model alive
        return Blocks(lambda rows: _followed_by(table.cells_in(rows), ours.iloc[rows]), len(ours))

    @lazy
    def frame(self) -> pd.DataFrame:
        """Every cell as it was in the file, then `prediction`, vote shares or `low` and `high`, and `cautions`."""
        return self.blocks().whole()

    def with_neighbours(self, training: Table, count: int = 3) -> pd.DataFrame:
        """`frame`, then the name, line and target of each row's nearest rows in the table that was learned from."""
        return _followed_by(self.table.cells_in(slice(None)), self._ours(self._neighbours(training, count)))

    def _neighbours(self, training: Table, count: int) -> dict[str, np.ndarray]:
        problem, model = self.problem, self.model
        if not isinstance(training, Table) or not np.array_equal(training.lines, problem.file_lines):
            raise InputError(
                "The neighbours' names come from the training table. Give the Table that was learned from."
            )
        nearest = nearest_rows(model, self.raw, min(whole_number(count, "count"), model.settings.k))[1]
        more = {}
        for number, rows in enumerate(nearest.T, 1):
            if (names := row_names(training, problem.rows[rows])) is not None:
                more[f"neighbour_{number}"] = names
            more[f"neighbour_{number}_line"] = problem.file_lines[problem.rows[rows]]
            more[f"neighbour_{number}_{problem.target}"] = problem.labelled(problem.y[rows])
        return more

    @lazy
    def flagged(self) -> np.ndarray:
        """Whether each row has a caution."""
        return self.answers.cautions != ""

    @lazy
    def caution_counts(self) -> dict[str, int]:
        """How many rows have each caution that occurs."""
        counts = zip(CAUTIONS.values(), self.answers.flags.sum(axis=0).tolist(), strict=True)
        return {text: count for text, count in counts if count}

    @lazy
    def _truth(self) -> tuple[np.ndarray, tuple[object, ...]]:
        """The file's own target (NaN where it has none), and the classes with any new labels after them."""
        problem = self.problem
        if problem.target not in self.matched.names:
            return np.full(len(self.raw), np.nan), problem.classes
        values, _ = self.table.read_as(self.matched.names[problem.target], problem.schema.spellings[problem.target])
        if not problem.classify:
            return NumberColumn(problem.target).encode(pd.to_numeric(values, errors="coerce")), ()
        known = LabelFinder(map(label_text, problem.classes))
        new = [label for label in values.dropna().unique().tolist() if known.find(label_text(label)) is None]
        classes = (*problem.classes, *new[:MAX_CLASSES])
        codes = CategoryColumn(problem.target, tuple(map(label_text, classes))).encode(values)
        return np.where(codes < 0, np.nan, codes), classes

    @lazy
    def scores(self) -> Scores | None:
        """How the answers compare with the file's own target, if it has one. A label new to the model is a miss."""
        problem, (truth, classes) = self.problem, self._truth
        rows = np.flatnonzero(~np.isnan(truth))
        if not len(rows) or (problem.classify and (truth[rows] >= len(problem.classes)).all()):
            return None
        truth = truth[rows].astype(problem.y.dtype)
        return Scores(truth, self.answers.answer[rows], best_guess(problem), classes, np.arange(len(rows)))

    @lazy
    def notes(self) -> tuple[str, ...]:
        """What a reader of the file's score must know. They hold no text from the table."""
        problem, truth = self.problem, self._truth[0]
        if self.scores is None:
            unknown = not np.isnan(truth).all()
            return (
                "The file has the target, but none of its labels is a training class, so it is not scored.",
            ) * unknown
        ours, theirs = (canonical.fingerprints(X, range(X.shape[1]), exact=True) for X in (problem.X, self.raw))
        seen = int(pd.Series(theirs[~np.isnan(truth)]).isin(ours).sum())
        new = int((truth >= len(problem.classes)).sum()) if problem.classify else 0
        notes = (
            (len(truth) - self.scores.count, "Rows with no readable target, and so not scored: {:,}."),
            (new, "Rows whose label is not a training class, and so counted as wrong: {:,}."),
            (seen, "Rows that are also in the training table, which flatters the score: {:,}."),
        )
        return tuple(text.format(count) for count, text in notes if count)


def _followed_by(rows: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    result = pd.concat([rows.reset_index(drop=True), ours.reset_index(drop=True)], axis=1).set_axis(rows.index)
    result.attrs = rows.attrs  # how the file was written, which a download keeps
    return result


def _free_names(wanted: Iterable[str], existing: Iterable[str]) -> dict[str, str]:
    taken, names = set(map(name_key, existing)), {}
    for ours in wanted:
        name, number = ours, 1
        while name_key(name) in taken:
            number += 1
            name = f"{ours}_{number}"
        taken.add(name_key(name))
        names[ours] = name
    return names
