"""The most memory that a fresh server holds while one visitor takes one of the worst legal files through every page.

It reads the peak from Linux's /proc. With no argument it runs the first two shapes; `--all` takes far longer.
"""

import argparse
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from playwright.sync_api import sync_playwright

import knn_core as knn
from benchmarks.common import print_table
from benchmarks.driving import Server, Visitor, launch_chromium, serving
from knn_ui.state import memory

NEW_ROWS = 500
Cells = Callable[[np.random.Generator, int, int], np.ndarray]  # of (columns, rows); NaN is a blank


def whole_numbers(below: int) -> Cells:
    return lambda rng, rows, columns: rng.integers(below, size=(columns, rows)).astype(np.float32)


def one_hot(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    """Ten categories, each spread over a tenth of the columns."""
    codes = rng.integers(columns // 10, size=(10, 1, rows))
    return (codes == np.arange(columns // 10)[:, None]).reshape(columns, rows).astype(np.float32)


def mostly_blank(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    return np.where(rng.random((columns, rows), np.float32) < 0.1, whole_numbers(10)(rng, rows, columns), np.nan)


def few_measurements(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    """Nine tenths blank, and the rest decimals that seldom repeat."""
    return np.where(
        rng.random((columns, rows), np.float32) < 0.1, rng.integers(10**5, size=(columns, rows)) / 100, np.nan
    )


SHAPES: dict[str, tuple[Cells, int, int, int]] = {  # the cells, rows, columns, and how many of those are categories
    "0 or 1": (whole_numbers(2), 1_000_000, 48, 0),
    "one-hot": (one_hot, 38_000, 500, 0),
    "digits, wide": (whole_numbers(10), 24_900, 1_999, 0),
    "three digits": (whole_numbers(1_000), 1_000_000, 25, 0),
    "seven digits": (whole_numbers(10**7), 1_000_000, 12, 0),
    "nine tenths blank": (mostly_blank, 1_000_000, 88, 0),
    "nine tenths blank, wide": (mostly_blank, 45_000, 1_999, 0),
    "few measurements": (few_measurements, 1_000_000, 60, 0),
    "nine tenths blank, Parquet": (mostly_blank, 1_000_000, 145, 0),
    "narrow": (whole_numbers(10**7), 1_000_000, 3, 0),
    "50,000 categories": (whole_numbers(50_000), 300_000, 5, 2),
    "categories, wide": (whole_numbers(5), 10_000, 1_999, 1_996),
}


def write_files(shape: str, share: float, folder: Path) -> int:
    """training.csv and new.csv, and the rows of the first. The label follows three columns, with some noise."""
    make, rows, columns, categories = SHAPES[shape]
    rng = np.random.default_rng(0)
    cells = make(rng, int(rows * share), columns)
    signal = np.nansum(cells[:3], axis=0)
    label = signal + rng.normal(size=len(signal)) * signal.std() / 2 > signal.mean()
    numbers = [pa.array(values, from_pandas=True) for values in cells[: columns - categories]]
    words = [pa.array(np.char.add("v", values.astype(int).astype(str))) for values in cells[columns - categories :]]
    table = pa.table({f"c{j}": values for j, values in enumerate(numbers + words)} | {"label": label.astype(np.int8)})
    plain = pyarrow.csv.WriteOptions(quoting_style="none")
    if shape.endswith("Parquet"):  # which the reader knows by its content
        pyarrow.parquet.write_table(table, folder / "training.csv")
    else:
        pyarrow.csv.write_csv(table, folder / "training.csv", plain)
    pyarrow.csv.write_csv(table[:NEW_ROWS], folder / "new.csv", plain)
    return len(table)


def peak(server: Server) -> str:
    (kibibytes,) = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
    return f"{int(kibibytes) * 1024 / 1e6:,.0f}"


def upload(visitor: Visitor, path: Path) -> Visitor:
    """By its path: Playwright passes no more than 50 MB as content."""
    field = visitor.page.locator("input[type=file]").first.element_handle()
    assert path.stat().st_size < 100e6  # or the uploader refuses it
    field.set_input_files(path)
    visitor.page.wait_for_function("(field) => !field.isConnected", arg=field)
    return visitor.settle()


def download(visitor: Visitor, name: str) -> Any:
    with visitor.page.expect_download() as started:
        visitor.page.get_by_role("button", name=name).first.click()
    assert started.value.path().stat().st_size
    return started.value


def whole_visit(browser: Any, training: Path, new: Path) -> Iterator[str]:
    """The peak so far after each step, and then the server's CPU seconds."""
    with serving() as server:
        visitor = Visitor(browser, server.url)
        visitor.page.set_default_timeout(1_800_000)
        visitor.go().open_page("Data")
        yield peak(server)
        upload(visitor, training).choose("Target", "label")
        yield peak(server)
        assert visitor.open_page("Explore").answer
        yield peak(server)
        assert visitor.open_page("Evaluate").page.locator(".knn-score").count()
        yield peak(server)
        download(upload(visitor.open_page("Predict"), new), "Download CSV")
        download(visitor.open_page("Explore"), "Save").save_as(saved := training.with_name("saved.knn"))
        yield peak(server)
        assert not upload(visitor.open_page("Data"), saved).page.get_by_text("could not be opened").count()
        assert visitor.open_page("Explore").answer
        upload(visitor.open_page("Data"), training).open_page("Explore")
        yield peak(server)
        yield f"{sum(psutil.Process(server.process.pid).cpu_times()[:2]):.0f}"
        assert "Unexpected" not in server.log(), server.log()
        visitor.page.context.close()


def budgeted(training: Path, new: Path) -> int:
    sizes = training.stat().st_size + new.stat().st_size
    return (
        memory.OWN_BYTES
        + sizes
        + memory.to_learn_from(knn.read_table(training))
        + memory.to_answer(knn.read_table(new))
    )


def lines(shapes: Sequence[str], share: float, swap: bool) -> Iterator[list[str]]:
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        for shape in shapes:
            with tempfile.TemporaryDirectory() as name:
                rows = write_files(shape, share, Path(name))
                large, small = Path(name) / "training.csv", Path(name) / "new.csv"
                files = (small, large) if swap else (large, small)
                sizes = [f"{size / 1e6:,.0f}" for size in (large.stat().st_size, budgeted(*files))]
                yield [shape, f"{rows:,} × {SHAPES[shape][2]:,}", *sizes, *whole_visit(browser, *files)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES)[:2], help=f"any of: {'; '.join(SHAPES)}")
    parser.add_argument("--all", dest="every", action="store_true", help="every shape")
    parser.add_argument("--quick", dest="share", action="store_const", const=0.05, default=1, help="fewer rows")
    parser.add_argument("--swap", action="store_true", help="the large file is the one to predict")
    given = parser.parse_args()
    steps = ["no file", "Data", "Explore", "Evaluate", "Predict, Save", "opened again"]
    header = ["cells", "rows × columns", "file", "budgeted", *steps, "CPU seconds"]
    shapes = list(SHAPES) if given.every else given.shapes
    print_table("The server's peak memory so far, in MB", header, lines(shapes, given.share, given.swap))
    print("\nGoal: under 2,000 for any legal file, under 1,000 for the one-hot table, and within what was budgeted.")


if __name__ == "__main__":
    main()
