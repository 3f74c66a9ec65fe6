"""Grids, curves and outlines must show what the model predicts."""

from dataclasses import replace

import numpy as np
import pytest
from brute_force import MEASURES, Case, random_case

import knn_core as knn
from knn_core.kernels.tiles import paint
from knn_core.rules.ties import TIED

every_measure = pytest.mark.parametrize(("metric", "p"), MEASURES)


def cells(xs, ys, axes, through):
    queries = np.tile(np.asarray(through, float), (len(xs) * len(ys), 1))
    queries[:, axes] = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    return queries


def check_grids(model, xs, ys, axes=(0, 1), through=(0, 0)):
    votes = model.weigh(model.plan_search(cells(xs, ys, axes, through))).vote()
    view = (model, xs, ys, axes, through)
    found = [knn.predict_grid(*view), *knn.share_grid(*view), knn.nearest_grid(*view)]
    for grid, expected in zip(found, [votes.answer, votes.answer, votes.share, votes.nearest], strict=True):
        assert grid.shape == (len(ys), len(xs))
        np.testing.assert_allclose(grid.ravel(), expected, rtol=2e-9, atol=2e-9 * np.abs(expected).max())
    if model.fitted.classes:
        for grid in (
            knn.predict_grid(model.marking_ties(), *view[1:]),
            knn.share_grid(model.marking_ties(), *view[1:])[0],
        ):
            np.testing.assert_array_equal(grid.ravel(), votes.answer + TIED * votes.tied)


@every_measure
@pytest.mark.slow
def test_grids_and_slices_equal_predictions(metric, p):
    for seed in range(24):
        case, Q = random_case(seed, metric, p, least_columns=2, most_rows=200)
        rng = np.random.default_rng(seed)
        axes = tuple(rng.permutation(case.X.shape[1])[:2])
        xs, ys = np.arange(-35, 36) / 10, np.linspace(4, -4, 33)
        if seed % 4 == 1:
            xs, ys = rng.permutation(xs.round()), np.linspace(-0.05, 0.04, 90)
        check_grids(case.model(), xs, ys, axes, Q[rng.integers(len(Q))])


@every_measure
@pytest.mark.parametrize(
    ("k", "weights", "columns"), [(1, "uniform", 2), (14, "uniform", 4), (9, "distance", 2), (6, "balanced", 2)]
)
def test_grids_of_many_rows_and_many_tiles(metric, p, k, weights, columns):
    rng = np.random.default_rng(k)
    X = rng.normal(size=(5000, columns)).round(1 if metric == "hamming" else 3)
    X[:, 1] += X[:, 0].round()
    y = (X[:, 0] + rng.normal(size=5000) * 0.3 > 0).astype(int) + (X[:, 1] > 1)
    check_grids(Case(X, y, k, metric, p, weights).model(), np.arange(-150, 151) / 50, np.arange(20) / 20, (0, 1), X[0])


@every_measure
@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (1e200, 0), (1, 1.7e9), (1e-305, 0)])
@pytest.mark.slow
def test_grids_in_odd_units(metric, p, unit, offset):
    rng = np.random.default_rng(0)
    X, xs = rng.integers(-9, 9, (60, 3)) * unit + offset, np.arange(-20, 20) / 2 * unit + offset
    case = Case(X, rng.integers(0, 3, 60), 4, metric, p, column_weights=np.array([0.3, 1, 2]))
    for weights in knn.WEIGHTINGS:
        check_grids(replace(case, weights=weights).model(), xs, xs, (2, 0), X[0])


@pytest.mark.parametrize("weights", knn.WEIGHTINGS)
@pytest.mark.parametrize(("k", "side", "classes"), [(1, 300, 3), (12, 60, 3), (7, 3, 0), (40, 30, 0)])
def test_cosine_grids_of_many_rows_in_two_columns(weights, k, side, classes):
    rng = np.random.default_rng(k)
    X = np.vstack((rng.normal(size=(7000, 2)), rng.integers(-3, 4, (200, 2))))
    y = rng.integers(0, classes, len(X)) if classes else rng.normal(size=len(X))
    xs = np.arange(side) - side // 3.0
    check_grids(Case(X, y, k, "cosine", weights=weights, column_weights=np.array([1, 2])).model(), xs, -xs)


@pytest.mark.parametrize(("p", "coded"), [(np.inf, [2, 3]), (0.5, []), (2, [0]), (2, [])])
def test_a_long_sheet_is_seeded_and_may_tie_by_the_thousand(p, coded):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(12_000, 4))
    X[:, coded] = rng.integers(12, size=(len(X), len(coded)))
    case = Case(X, rng.integers(3, size=len(X)), 9, "minkowski", p, categorical=np.isin(range(4), coded))
    xs, ys, model = np.arange(4, -5, -0.5), np.linspace(-5, 3, 21), case.model()
    check_grids(model, xs, ys, (0, 1), X[0])
    some = cells(xs, ys, (0, 1), X[0])[::47]
    assert model.predict(some).tolist() == [case.vote(query)[0] for query in some]


def test_a_grid_of_a_thousand_classes():
    rng = np.random.default_rng(0)
    model = Case(rng.normal(size=(3000, 2)), np.arange(3000) % 1000, 5).model()
    check_grids(model, np.linspace(-2, 2, 40), np.linspace(-2, 2, 40))


@pytest.mark.parametrize("k", [1, 2, 5, 40])
@pytest.mark.parametrize("classes", [0, 3])
def test_a_curve_steps_exactly_where_the_answer_changes(k, classes):
    rng = np.random.default_rng(k)
    X = rng.normal(size=(40, 1)).round(1)
    case = Case(X, rng.integers(0, classes, 40) if classes else rng.normal(size=40), k)
    xs, answers = knn.predict_curve(case.model(), -4, 4)
    assert (xs[0], xs[-1]) == (-4, 4)
    assert (xs[1:-1:2] == xs[2::2]).all()
    for x in np.concatenate((rng.uniform(-4, 4, 200), xs[1:-1] - 1e-6, xs[1:-1] + 1e-6)):
        assert answers[np.searchsorted(xs, x)] == pytest.approx(case.vote([x])[0])


def test_a_curve_with_distance_weights_passes_through_the_rows():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 1)), rng.normal(size=40)
    xs, answers = knn.predict_curve(knn.KNNRegressor(weights="distance").fit(X, y), -4, 4)
    assert np.interp(X[:, 0], xs, answers) == pytest.approx(y)


def test_a_curve_through_a_row_is_a_slice():
    rng = np.random.default_rng(0)
    case = Case(rng.normal(size=(40, 3)), rng.normal(size=40))
    xs, answers = knn.predict_curve(case.model(), -1, 1, axis=1, through=[0.5, 9, -1])
    assert answers[::50] == pytest.approx([case.vote([0.5, x, -1])[0] for x in xs[::50]])


def encloses(xs, ys, spots):
    """The even-odd rule."""
    x0, x1, y0, y1, x, y = xs[:-1], xs[1:], ys[:-1], ys[1:], spots[:, :1], spots[:, 1:]
    with np.errstate(all="ignore"):
        return (((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))).sum(axis=1) % 2 == 1


@every_measure
def test_an_outline_encloses_what_is_within_the_radius(metric, p):
    for seed in range(30):
        case, Q = random_case(seed, metric, p, least_columns=2, most_rows=40)
        rng, model, query = np.random.default_rng(seed), case.model(), Q[seed % 20].copy()
        spots = rng.uniform(-4, 4, (150, 2))
        coded = model.fitted.space.categorical[:2]
        spots[:, coded], query[:2][coded] = spots[:, coded].round(), query[:2][coded].round()
        radius = knn.explain(model, query).radius
        xs, ys = knn.outline(model, query, radius, (0, 1), ((-4, 4), (-4, 4)))
        rows = np.column_stack((spots, np.tile(query[2:], (150, 1))))
        if metric == "mahalanobis":
            away = np.linalg.norm(
                model.fitted.space.embed(rows, True) - model.fitted.space.embed(query[None], True), axis=1
            )
        else:
            away = replace(case, X=rows).distances(query)
        inside = encloses(xs, ys, spots)
        assert inside[away < radius * 0.97].all(), seed
        assert not inside[away > radius * 1.03].any(), seed


@pytest.mark.parametrize("k", [1, 12])
@pytest.mark.parametrize(("metric", "p"), [each for each in MEASURES if each[0] not in ("hamming", "chebyshev")])
def test_a_long_sheet_is_thinned_without_losing_a_voter(metric, p, k, monkeypatch):
    rng, kept = np.random.default_rng(k), []
    X = (rng.normal(size=(25_000, 5)) @ (np.eye(5) + 0.3)).round(1 if k > 1 else 6)
    model = knn.KNNRegressor(k, metric, p).fit(X, rng.normal(size=len(X)))
    monkeypatch.setattr(
        "knn_core.pictures.grid.paint", lambda sheet, *rest: (kept.append(len(sheet.points)), paint(sheet, *rest))
    )
    xs, ys = np.linspace(-8, 6, 36).round(1), np.linspace(5, -2, 21).round(1)
    cells = np.tile(X[0], (len(xs) * len(ys), 1))
    cells[:, [3, 1]] = [(x, y) for y in ys for x in xs]
    np.testing.assert_allclose(knn.predict_grid(model, xs, ys, (3, 1), X[0]).ravel(), model.predict(cells), atol=1e-8)
    assert kept[0] < 0.7 * len(X) or not 1 <= p < 100


@pytest.mark.parametrize("k", [2, 6, 40])
def test_pictures_and_the_k_chart_find_the_level_votes_of_a_brute_force(k):
    rng, xs = np.random.default_rng(k), np.linspace(-3, 3, 15)
    case = Case(rng.normal(size=(40, 2)), np.arange(40) % 2, k)

    def level(query, without=None):
        return np.ptp(case.vote(query, without=without)[1]) < 1e-9

    tied = [level(cell) for cell in cells(xs, xs, (0, 1), (0, 0))]
    assert (knn.predict_grid(case.model().marking_ties(), xs, xs).ravel() >= TIED).tolist() == tied
    with_own = np.mean([level(row) for row in case.X])
    without_own = np.mean([level(row, i) for i, row in enumerate(case.X)]) if k < 40 else 0
    assert 0 < knn.sweep_k(case.model(), [k, 1]).ties[0] == max(with_own, without_own)
