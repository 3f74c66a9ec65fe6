"""What the benchmarks share: timing, test data, the peers' searches and Markdown tables."""

import argparse
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

Search = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # queries to (distances, indices)

SAMPLING = "A peer that needs over a second is timed on 1/4, 1/16 or 1/64 of the queries, and that time is scaled up."


def timed(work: Callable[[], Any], budget: float = 0.5, most: int = 15) -> tuple[float, Any]:
    """The best time in seconds and the result, over as many runs as fit in `budget` seconds."""
    times: list[float] = []
    while not times or (sum(times) + min(times) < budget and len(times) < most):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    time.sleep(0.05)  # OpenMP and BLAS threads spin for a while after their work, and would slow whoever is next
    return min(times), result


def peer_time(build: Callable[[], Any], answer: Callable[[Any, np.ndarray], Any], queries: np.ndarray) -> float:
    """Seconds for a peer to build its index and answer all the queries. A sample is evenly spread runs of them."""
    building, index = timed(build, budget=0.1)
    runs, share = np.array_split(queries, 256), 64
    while True:
        sample = np.concatenate(runs[share // 2 :: share])
        answering = timed(partial(answer, index, sample), budget=0.3 if share == 1 else 0)[0]
        if share == 1 or answering > 0.25:
            return building + answering * len(queries) / len(sample)
        share //= 4


def clustered(rng: np.random.Generator, rows: int, columns: int, clusters: int = 20) -> tuple[np.ndarray, np.ndarray]:
    """Overlapping round clusters, and each row's cluster."""
    cluster = rng.integers(clusters, size=rows)
    return rng.normal(size=(clusters, columns))[cluster] * 2 + rng.normal(size=(rows, columns)), cluster


def geometric_mean(ratios: Sequence[float]) -> float:
    return float(np.exp(np.log(ratios).mean()))


def print_table(title: str, header: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each line as soon as it is ready."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for line in lines:
        print(f"| {' | '.join(map(str, line))} |", flush=True)


def print_summary(ratios: Sequence[float], goal: str) -> None:
    print(f"\nGeometric mean {geometric_mean(ratios):.1f}x, lowest {min(ratios):.1f}x. Goal: {goal}.", flush=True)


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f}"


def main(run: Callable[[bool], None]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true", help="a few small cases")
    run(parser.parse_args().quick)
