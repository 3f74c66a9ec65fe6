"""Reading, tuning and predicting a mixed table, beside GridSearchCV for k alone; and how the time grows with rows."""

import tracemalloc
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import knn_core as knn
from benchmarks.common import main, print_table, timed

NEW_ROWS = 5_000


def mixed_table(rows: int, columns: int, seed: int = 0) -> pd.DataFrame:
    """Two thirds numbers in assorted units, some blank, and a third categories. The label follows half of each."""
    rng, numbers = np.random.default_rng(seed), columns * 2 // 3
    values, codes = rng.normal(size=(rows, numbers)), rng.integers(4, size=(rows, columns - numbers))
    useful = values[:, : numbers // 2] / np.arange(1, numbers // 2 + 1)
    signal = useful.sum(axis=1) + values[:, 0] * values[:, 1] + (codes[:, ::2] == 0).sum(axis=1) * 0.7
    values[rng.random(values.shape) < 0.01] = np.nan
    return pd.concat(
        [
            pd.DataFrame((values * 10.0 ** (np.arange(numbers) % 4)).round(3)).add_prefix("number "),
            pd.DataFrame(np.array(["north", "south", "east", "west"])[codes]).add_prefix("category "),
            pd.DataFrame({"label": np.where(signal + rng.normal(size=rows) * 0.5 > 1, "yes", "no")}),
        ],
        axis=1,
    )


def as_csv(frame: pd.DataFrame) -> bytes:
    return frame.to_csv(index=False).encode()


def whole_job(training: bytes, new: bytes) -> tuple[pd.DataFrame, float]:
    """What an analyst waits for: both files read, the settings found, the honest score and the predictions."""
    predictor = knn.fit_table(knn.read_table(training), "label")
    return predictor.predict(knn.read_table(new)), predictor.score


def grid_search(training: pd.DataFrame, new: pd.DataFrame) -> tuple[float, float]:
    """The seconds for the search alone, on columns prepared beforehand, and its accuracy on the new rows."""
    X = training.drop(columns="label")
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), list(X.select_dtypes("number"))),
        remainder=OneHotEncoder(sparse_output=False),
    )
    prepared, y = prepare.fit_transform(X), (training["label"] == "yes").to_numpy()
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": range(1, 51)}, cv=5, n_jobs=-1)
    seconds = timed(lambda: search.fit(prepared, y), budget=0)[0]
    return seconds, search.score(prepare.transform(new[X.columns]), new["label"] == "yes")


def beside_grid_search(rows: int) -> Iterator[list[str]]:
    training, new = mixed_table(rows, 30), mixed_table(NEW_ROWS, 30, seed=1)
    files = as_csv(training), as_csv(new)
    ours, (result, _) = timed(lambda: whole_job(*files), budget=5)
    theirs, their_accuracy = grid_search(training, new)
    accuracy = (result["prediction"] == new["label"]).mean()
    yield ["knn_core: read, tune everything, score, predict", f"{ours:.2f}", f"{accuracy:.1%}", f"{theirs / ours:.1f}x"]
    yield ["GridSearchCV: k from 1 to 50, 5 folds", f"{theirs:.2f}", f"{their_accuracy:.1%}", "1x"]


def peak_megabytes(rows: int) -> float:
    """The most that Python and NumPy hold at once during the job, which is what grows with the table."""
    files = as_csv(mixed_table(rows, 30)), as_csv(mixed_table(NEW_ROWS, 30, seed=1))
    tracemalloc.start()
    whole_job(*files)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def growth(sizes: list[int]) -> Iterator[list[str]]:
    """Distinct rows predict a fixed number of new ones. Rows that are nearly all copies predict themselves."""
    for name, distinct in (("all different", None), ("copies of 100 rows", 100)):
        before = None
        for rows in sizes:
            frame = mixed_table(distinct or rows, 10)
            training = as_csv(frame.sample(rows, replace=True, random_state=0) if distinct else frame)
            new = training if distinct else as_csv(mixed_table(NEW_ROWS, 10, seed=1))
            seconds = timed(lambda: whole_job(training, new), budget=2)[0]  # noqa: B023
            yield [name, f"{rows:,}", f"{seconds:.2f}", f"{seconds / before:.1f}x" if before else ""]
            before = seconds


def run(quick: bool) -> None:
    knn.warm_up()
    rows = 2_000 if quick else 20_000
    title = f"{rows:,} rows by 30 mixed columns, predicting {NEW_ROWS:,}"
    print_table(title, ["work", "seconds", "accuracy on the new rows", "speed"], beside_grid_search(rows))
    print(f"\nPeak memory traced: {peak_megabytes(rows):,.0f} MB. Goal: 10x, in under 1 GB.")
    sizes = [1_000, 10_000] if quick else [1_000, 10_000, 100_000, 1_000_000]
    print_table("Ten times the rows, 10 mixed columns", ["rows", "count", "seconds", "growth"], growth(sizes))
    print("\nGoal: at most 20x for each step.")


if __name__ == "__main__":
    main(run)
