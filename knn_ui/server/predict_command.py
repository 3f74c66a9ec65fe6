"""`knn-playground predict`: from two files to a file of predictions, with no browser."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from knn_core import InputError, RowKind, Table, read_table, summary, to_csv, to_xlsx
from knn_core.base.limits import MAX_FILE_BYTES
from knn_core.reading.basics.wording import lines_text
from knn_core.tables.export import guarded_cells
from knn_core.tables.screening import find_column, listed
from knn_core.tables.targets import TASKS, guess_task
from knn_ui.state import fitting
from knn_ui.state.files import File
from knn_ui.state.scene import opening_scene
from knn_ui.state.scene_files import read_file
from knn_ui.state.study import Study


def arguments() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="knn-playground predict", description="Learn from one file, and answer another."
    )
    parser.add_argument("train", metavar="TRAIN", type=Path, help="a table with the target, or a saved .knn scene")
    parser.add_argument("new", metavar="NEW", type=Path, help="the rows to answer")
    parser.add_argument("--target", metavar="NAME", help="the column to predict; a saved scene knows its own")
    parser.add_argument("--output", metavar="FILE", type=Path, required=True, help="CSV or, named .xlsx, a workbook")
    parser.add_argument("--task", choices=TASKS, help="whether the target holds classes or amounts")
    parser.add_argument("--group", metavar="NAME", help="score for new subjects in this column")
    parser.add_argument("--time", metavar="NAME", help="score for rows that are later in this column")
    parser.add_argument(
        "--cutoff", nargs=2, metavar=("CLASS", "SHARE"), help="answer CLASS from this share, such as 0.2"
    )
    return parser


def content(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(2 * MAX_FILE_BYTES)  # past the reader's own limit, which a saved scene may exceed


def open_study(given: argparse.Namespace) -> Study:
    """A saved scene keeps its settings, unless it is asked another question. Any other is tuned."""
    try:
        scene, upload = read_file(File(given.train.name, content(given.train)))
    except InputError as error:
        raise InputError(f"{given.train.name}: {error}") from None
    study = Study(scene, upload)
    if given.target is None and study.doubted_targets:
        raise InputError(
            f"Say which column to predict with --target. The likeliest are {listed(list(study.doubted_targets))}."
        )
    target = find_column(study.table, given.target) if given.target else study.problem.target
    if target != scene.target or given.task not in (None, scene.task):
        scene = replace(scene, origin=opening_scene(None).origin).with_columns(target, given.task, None)
    if given.group or given.time:
        scene = replace(scene, row_kind=RowKind(given.group, given.time))
    study = Study(scene, upload)
    return Study(fitting.tuned(study), upload) if scene.origin.automatic else study


def reading_doubts(name: str, table: Table) -> Iterator[tuple[str, str]]:
    if len(table.sheets) > 1:
        yield name, f"The sheet {table.options.sheet!r} was read, of {listed(list(table.sheets))}."
    for text in (*(doubt.text for doubt in table.doubts), *(change.text for change in table.changes)):
        yield name, text
    for each in table.left_out:
        yield name, f"Left out {lines_text(each.lines)}: {each.reason}."


def predict(given: argparse.Namespace) -> list[tuple[str, str]]:
    """Write the file, and give what there is to say about it."""
    if given.output.exists() and any(given.output.samefile(path) for path in (given.train, given.new)):
        raise InputError(f"{given.output} is one of the two files to read. Choose another name for the output.")
    rows, study = content(given.new), open_study(given)
    try:
        new = read_table(rows, like=study.table)
    except InputError as error:
        raise InputError(f"{given.new.name}: {error}") from None
    predictor, _ = fitting.predictor(study)
    if given.cutoff:
        try:
            share = float(given.cutoff[1])
        except ValueError:
            raise InputError(f"The cut-off must be a share such as 0.2, not {given.cutoff[1]!r}.") from None
        predictor = predictor.with_cutoff(given.cutoff[0], share)
    result = predictor.run(new)
    report = summary(predictor, result, study.name, given.new.name)
    workbook, blocks = given.output.suffix.lower() == ".xlsx", result.blocks()
    given.output.write_bytes(to_xlsx(result.frame, sheets={"Summary": report}) if workbook else to_csv(blocks))

    said = [
        *map(tuple, report.to_numpy()),
        *reading_doubts(study.name, study.table),
        *reading_doubts(given.new.name, new),
    ]
    if not study.scene.task and not guess_task(study.table, predictor.problem.target).sure:
        said.append(("Task", f"{predictor.task.capitalize()} is a guess. --task settles it."))
    guarded = not workbook and guarded_cells(blocks)
    note = f"; {guarded:,} cells that could run as formulas start with an apostrophe" if guarded else ""
    return [*said, ("Written to", f"{given.output}{note}")]


def printable(text: str) -> str:
    """A table's own text must not steer the terminal, nor be more than its encoding can show."""
    encoding = sys.stdout.encoding or "utf-8"
    return (
        "".join(letter if letter.isprintable() else " " for letter in text).encode(encoding, "replace").decode(encoding)
    )


def run(words: Sequence[str]) -> None:
    given = arguments().parse_args(words)
    try:
        said = predict(given)
    except InputError as error:
        sys.exit(printable(str(error)))
    except OSError as error:
        sys.exit(printable(f"{error.filename or given.output}: {error.strerror}."))
    for about, finding in said:
        print(printable(f"{about}: {finding}"))
