"""Finding the columns that say whose a row is and when it was, from their names and their values."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd

from knn_core.base.errors import InputError
from knn_core.base.lazy import lazy
from knn_core.reading.table import Table
from knn_core.reading.values.kinds import ID_NAME, MEASURE_NAME, TIME_NAME, words_of
from knn_core.table import name_key
from knn_core.tables.columns import is_numeric, label_text, sorted_labels
from knn_core.tables.row_kinds import Marks, RowKind, subject_marks, time_marks, value_marks
from knn_core.tables.screening import find_column

Choice = str | Literal[False] | None  # a column's name, False for none, or None to find it

MIN_SUBJECTS = 5
MIN_UNNAMED_SUBJECTS = 10  # where only the values speak for it
MANY_SITES = 40  # with fewer shops or schools, new rows are likely to come from the same ones
MIN_TIMES = 5
MOST_VALUES = 200  # that are offered for holding out
SPARE_MARKS = 6  # of the unused columns that might yet turn out to name subjects or times
_COMPARED = 40  # columns, in the search for one that another goes with
_WIDE = 200  # with more columns than this, only a name makes one worth a look
_PEEK = 2_000

_TAIL = r"s? ?(id|no|nr|num|number|code|key|name)?$"
_BEING = re.compile(
    r"^(\w+ )?(patient|pat|subject|subj|participant|person|individual|respondent|volunteer|customer|cust|client|user"
    r"|member|employee|worker|student|pupil|child|mother|family|household|speaker|writer|author|player|athlete"
    r"|driver|donor|mouse|rat|pig|cow|sheep|horse|chick|specimen"
    rf"|paciente|sujeto|cliente|sujet|kunde|proband|teilnehmer){_TAIL}"
)
_SITE = re.compile(rf"(^| )(shop|store|branch|school|hospital|clinic|site|centre|center|firm|company|farm){_TAIL}")
# A code for a sort of thing, or for a place, describes a row. It names nobody.
_SORT = re.compile(
    r"(^| )(zip|zipcode|postal|postcode|post|plz|fips|city|town|neighbou?rhood|district|area|region|zone|location"
    r"|type|category|class|group|status|level|source|channel|method|model|make|brand|product|item|sku|dept|department"
    r"|colou?r|grade|plan|reason|role|job|species)( |$|id)"
)
_NOT_WHEN = re.compile(r"birth|born|dob|built|found(ed|ing)|expir|due|model|remod|renov|hire|join|since|nacimiento")
_CLOCK = re.compile(r"^(t|time|date|datetime|timestamp|period|year|yr|month|week|day|quarter|jahr|año|année)$")
_STAGE = re.compile(r"(^| )(date|season|wave|visit|round|session|cycle|step|term|semester)s?( |$)")
_WITHIN_YEAR = re.compile(r"^(quarter|qtr|month|mon|week|day|hour)$")
_ROW_NUMBERS = ("no", "nr", "row", "obs", "index", "key", "#")  # or nitric oxide, or a row of trees
_SERIAL = re.compile(r"[^\W\d_]{1,12}[-_ #]?(?=\d+$)")


@dataclass(frozen=True, eq=False)
class _Tally:
    """How one column's values fall among the rows."""

    table: Table
    name: str
    rows: np.ndarray | None = None  # those that count, unless all do

    @property
    def values(self) -> pd.Series:
        return self.table.column(self.name, self.rows)

    @lazy
    def words(self) -> str:
        return words_of(self.name) if self.table.has_header else ""

    @lazy
    def codes(self) -> np.ndarray:
        codes, distinct = pd.factorize(self.values)
        return codes.astype(np.min_scalar_type(-len(distinct) - 1))  # those of every column are kept at once

    @lazy
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes >= 0])

    @lazy
    def peek(self) -> pd.Series:
        """Some of the values, to rule most columns out quickly."""
        height = self.table.height if self.rows is None else len(self.rows)
        if height <= _PEEK:
            return self.values.dropna()
        few = _peeked(height)
        return self.table.column(self.name, few if self.rows is None else self.rows[few]).dropna()

    @property
    def count(self) -> int:
        return len(self.sizes)

    @property
    def filled(self) -> bool:
        return self.sizes.sum() >= 0.8 * len(self.codes)

    @property
    def dated(self) -> bool:
        return self.table.stored[self.name].dtype.kind == "M"

    @property
    def numeric(self) -> bool:
        return is_numeric(self.table.stored[self.name])

    @property
    def timed(self) -> bool:
        return self.dated or (self.numeric and bool(_CLOCK.match(self.words)))

    @lazy
    def repeats(self) -> bool:
        """Whether it could name subjects: labels or whole numbers, of which a good part recur."""
        if self.dated or (self.numeric and (self.peek % 1 != 0).any()) or self.peek.nunique() < 3:
            return False
        sizes, rows = self.sizes, len(self.codes)
        return (
            self.count >= MIN_SUBJECTS
            and self.filled
            and sizes.max() <= rows / 2
            and sizes[sizes > 1].sum() >= rows / 5
        )

    @property
    def even(self) -> bool:
        """Whether each value has about as many rows, as by a plan. Chance would make the variance equal the mean."""
        return self.sizes.mean() >= 2 and self.sizes.var() < 0.4 * (self.sizes.mean() - 1)

    @property
    def serial(self) -> bool:
        """Whether the labels are numbered under one prefix, as P01, P02 and so on."""
        found = (_SERIAL.match(str(label)) for label in self.peek.unique())
        prefixes = {match and match.group().casefold() for match in found}
        return len(prefixes) == 1 and None not in prefixes

    def fixes(self, other: "_Tally") -> bool:
        """Whether each value here goes with one value there, as a patient does with a sex."""
        return 1 < other.count <= self.count and _combinations([self, other]) == _combinations([self])


@lru_cache(4)
def _peeked(height: int) -> np.ndarray:
    return np.random.RandomState(0).randint(height, size=_PEEK)


def _combinations(tallies: list[_Tally]) -> int:
    joint = np.zeros(len(tallies[0].codes), dtype=np.int64)
    for tally in tallies:
        joint = pd.factorize(joint * (tally.count + 1) + tally.codes + 1)[0]
    return int(joint.max(initial=-1)) + 1


def _names_subjects(words: str) -> bool:
    return bool(_BEING.search(words) or ID_NAME.search(words)) or words == "idcode"


def _subject_evidence(tally: _Tally, others: list[_Tally]) -> int:
    """2 if its name says that it names subjects, 1 if its values do, and otherwise 0."""
    words = tally.words
    if _SORT.search(words) or TIME_NAME.search(words) or MEASURE_NAME.search(words) or not tally.repeats:
        return 0
    if _SITE.search(words):
        return int(tally.count >= MANY_SITES or (tally.count >= MIN_UNNAMED_SUBJECTS and tally.even))
    if tally.numeric and words.endswith("s"):  # "students" counts people
        return 0
    if _names_subjects(words) and (words not in _ROW_NUMBERS or tally.even):
        return 2
    if tally.count < MIN_UNNAMED_SUBJECTS:
        return 0
    if tally.serial or (words.endswith("id") and tally.count >= MANY_SITES):
        return 1
    others = [other for other in others if other is not tally]
    return int(tally.even and any(tally.fixes(other) or _is_panel(tally, other) for other in others))


def _is_panel(subject: _Tally, time: _Tally) -> bool:
    """Whether each subject has one row for each time, as in a table of countries by year."""
    return time.timed and time.count < len(time.codes) / 2 and _combinations([subject, time]) == len(time.codes)


def _is_time(tally: _Tally, others: list[_Tally]) -> bool:
    """A date; or a number named like a time that rises in even steps and, with the month, has one row to itself."""
    if not tally.timed or _NOT_WHEN.search(tally.words) or tally.count < MIN_TIMES or not tally.filled:
        return False
    if tally.dated:
        return True
    finer = [other for other in others if _WITHIN_YEAR.match(other.words) and tally.words in ("year", "yr")]
    steps = np.diff(np.unique(tally.values.dropna().to_numpy(float)))
    return bool(np.median(steps) < 1.2 * steps.min()) and _combinations([tally, *finer]) == len(tally.codes)


def tells_time(name: str) -> bool:
    """Whether a number with this name could say when a row was."""
    return any(pattern.search(words_of(name)) for pattern in (_CLOCK, _STAGE, TIME_NAME))


def find_marks(
    table: Table, target: str, unused: list[str], rows: np.ndarray, group: Choice, time: Choice, hold_out: Any
) -> tuple[RowKind, Marks]:
    """The kind of new rows to score for, and the marks of these `rows`.

    The marks cover each column that is evident or asked for, first, and then some `unused` ones that might be either.
    """
    some = None if len(rows) == table.height else rows
    tallies = [_Tally(table, name, some) for name in sorted(table.kinds, key=name_key) if name != target]
    subject, when = _evident(tallies)
    kind = _asked_for(table, target, group, time, hold_out)
    kind = kind or _likeliest(None if group is False else subject, None if time is False else when)
    evident = RowKind(kind.group or (subject.name if subject else None), kind.time or (when.name if when else None))

    spare = [tally for tally in tallies if tally.name in unused][:_COMPARED]
    subjects = [evident.group, *[tally.name for tally in spare if tally.repeats][:SPARE_MARKS]]
    times = [evident.time, *[tally.name for tally in spare if tally.timed][:SPARE_MARKS]]
    marks = Marks(
        {name: subject_marks(table.column(name, some)) for name in dict.fromkeys(subjects) if name},
        {name: time_marks(table.column(name, some)) for name in dict.fromkeys(times) if name},
        value_marks(table, *kind.hold_out)[rows] if kind.hold_out else None,
        evident,
    )
    _check(kind, marks)
    return kind, marks


def _evident(tallies: list[_Tally]) -> tuple[_Tally | None, _Tally | None]:
    """The subject column and the time column. Of several, each is the surest and then the finest."""
    others = sorted(tallies, key=lambda tally: not tally.timed)[:_COMPARED]
    weighed = [tally for tally in tallies if len(tallies) <= _WIDE or _names_subjects(tally.words)]
    evidence = {tally: found for tally in weighed if (found := _subject_evidence(tally, others))}
    times = [tally for tally in tallies if _is_time(tally, others)]
    return (
        max(evidence, key=lambda tally: (evidence[tally], tally.count), default=None),
        max(times, key=lambda tally: (tally.dated, tally.count), default=None),
    )


def candidates(table: Table, target: str) -> dict[str, list[str]]:
    """For each field of RowKind, the columns that it could name, the likeliest first."""
    tallies = [_Tally(table, name) for name in table.kinds if name != target]
    subject, when = _evident(sorted(tallies, key=lambda tally: name_key(tally.name)))
    varied = [tally for tally in tallies if tally.peek.nunique() > 1]
    recurring = [tally for tally in varied if tally is subject or tally.peek.duplicated().any()]
    ordered = [tally for tally in varied if tally.dated or tally.numeric]
    few = [tally for tally in varied if tally.dated or tally.peek.nunique() <= min(MOST_VALUES, len(tally.peek) / 2)]
    found = {
        "group": sorted(
            recurring, key=lambda tally: (tally is not subject, table.kinds[tally.name] == "number", not tally.repeats)
        ),
        "time": sorted(ordered, key=lambda tally: (tally is not when, not tally.timed, not tells_time(tally.name))),
        "hold_out": sorted(few, key=lambda tally: not tally.timed),
    }
    return {field: [tally.name for tally in each] for field, each in found.items()}


def values_to_hold_out(table: Table, rows: np.ndarray, name: str) -> list[str]:
    """The values of a column in these rows, in order, as `hold_out=` takes them. Dates go by the year if they can."""
    values = table.column(find_column(table, name), rows).dropna()
    if values.dtype.kind == "M" and values.dt.year.nunique() > 1:
        values = values.dt.year
    return [str(label) for label in sorted_labels(values.unique().tolist())[-MOST_VALUES:]]


def _likeliest(subject: _Tally | None, when: _Tally | None) -> RowKind:
    """Where a few shops share many dates, the next rows are theirs. Many patients are followed by more."""
    if subject and when and subject.count < when.count <= 2 * subject.sizes.mean():
        return RowKind(time=when.name)
    return RowKind(group=subject.name) if subject else RowKind(time=when.name if when else None)


def _asked_for(table: Table, target: str, group: Choice, time: Choice, hold_out: Any) -> RowKind:
    def column(name: Any, keyword: str) -> str | None:
        if name is None or name is False:
            return None
        if name is True:
            raise InputError(f"{keyword}= takes a column's name, or False for none. Leave it out to have it found.")
        if (found := find_column(table, name)) == target:
            raise InputError(f"{found!r} is the target, so it cannot also say what kind a new row is.")
        return found

    kind = RowKind(column(group, "group"), column(time, "time"))
    if hold_out is None:
        return kind
    if kind or not isinstance(hold_out, tuple | list) or len(hold_out) != 2 or hold_out[0] in (None, False):
        raise InputError("hold_out= takes a column and a value, such as ('year', 2005), in place of group= and time=.")
    return RowKind(hold_out=(str(column(hold_out[0], "hold_out")), label_text(hold_out[1])))


def _check(kind: RowKind, marks: Marks) -> None:
    for name, values in ((kind.group, marks.subjects), (kind.time, marks.times)):
        if name and len(pd.unique(values[name][~np.isnan(values[name])])) < 2:
            raise InputError(f"{name!r} has fewer than two values, so no rows can be held out by it.")
    if kind.hold_out and marks.held is not None and marks.held.sum() in (0, len(marks.held)):
        how_many = "Every row" if marks.held.any() else "No row"
        name, value = kind.hold_out
        raise InputError(f"{how_many} with a target has {value!r} in {name!r}. Choose a value that only some have.")
