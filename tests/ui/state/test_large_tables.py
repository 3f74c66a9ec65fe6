"""A table that is held as codes and written in blocks gives what a small one gives, and is never spelled out whole."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest

import knn_core as knn
from knn_core.base.coded import Coded
from knn_core.tables.blocks import Blocks
from knn_core.tables.table_model import fit_model
from knn_ui.stage import events
from knn_ui.stage.parts import PARTS
from knn_ui.state import scene_files
from knn_ui.state.files import File
from knn_ui.state.opening import open_file
from knn_ui.state.workspace import Workspace

LIMITS = [f"{module}.LARGE_CELLS" for module in ("base.matrices", "reading.read", "reading.frames", "tables.problem")]


@pytest.fixture
def make_all_vast(monkeypatch):
    def patch():
        for name in (*LIMITS, "tables.table_model.VAST_CELLS"):
            monkeypatch.setattr(f"knn_core.{name}", 0)
        monkeypatch.setattr("knn_core.tables.blocks.BLOCK_CELLS", 20 * 130)

    return patch


def mostly_blank(unlabelled=0, rows=400):
    rng = np.random.default_rng(0)
    columns = {
        "dose.mg": rng.integers(9, size=rows),
        "dose": rng.normal(size=rows).round(1),
        "seen": rng.integers(15_000, 15_040, size=rows).astype("datetime64[D]"),
        "ward": rng.choice(["east", "=west"], rows),
        "note": [f"the patient said word{i % 60} and then went home" for i in range(rows)],
    }
    frame = pd.DataFrame(columns).mask(rng.random((rows, 5)) < 0.7).assign(weight=rng.normal(size=rows))
    frame["label"] = pd.Series(np.where(frame["weight"] + frame["dose"].fillna(0) > 0, "well", "ill"))[unlabelled:]
    return frame.to_csv(index=False).encode()


def opened(content, name="ward.csv"):
    open_file(workspace := Workspace(), File(name, content))
    return workspace


@pytest.mark.parametrize("unlabelled", [0, 30])
def test_it_is_drawn_predicted_downloaded_and_saved_as_a_small_one(make_all_vast, unlabelled):
    def everything():
        workspace = opened(mostly_blank(unlabelled))
        table, shot = workspace.study.table, events.shot_of(workspace)
        stage = {part.name: part.payload(shot).text for part in PARTS}
        predictions = knn.fit_table(table, "label", k=3, scale="standard").run(table)
        files = [knn.to_csv(rows) for rows in (predictions.blocks(), predictions.blocks(table), Blocks.typed(table))]
        again = opened(scene_files.save(workspace.study), "ward.knn").study.table
        assert not {"frame", "cells"} & vars(table).keys()
        assert files[:2] == [knn.to_csv(predictions.frame), knn.to_csv(predictions.with_neighbours(table))]
        return table, again, (stage, files, table.kinds, table.notes)

    small, small_again, expected = everything()
    make_all_vast()
    vast, vast_again, found = everything()
    assert found == expected
    assert all(isinstance(table.stored[name], Coded) for name in ("dose", "seen") for table in (vast, vast_again))
    pd.testing.assert_frame_equal(vast.frame, small.frame, check_dtype=False)
    pd.testing.assert_frame_equal(vast_again.frame, small_again.frame)
    some = np.array([7, 399, 7])
    pd.testing.assert_frame_equal(vast.rows(some), small.frame.iloc[some], check_dtype=False)
    pd.testing.assert_frame_equal(vast.take(some).cells, small.cells.iloc[some].reset_index(drop=True))


def test_norms_share_an_index_and_a_vast_table_keeps_only_its_latest(make_all_vast):
    make_all_vast()
    study = opened(mostly_blank()).study
    first, row = fit_model(study.problem, knn.Settings()), study.problem.X[0]
    answer = first.explain(row).distances
    (index,) = first.engine.fitted._indexes.values()
    assert first.with_norm("manhattan", 2).engine.fitted.index._tree is index._tree
    fit_model(study.problem, knn.Settings(scale="minmax"))
    assert not first.engine.fitted._indexes
    np.testing.assert_array_equal(first.explain(row).distances, answer)


def test_a_download_that_is_still_on_offer_keeps_neither_a_claim_on_memory_nor_a_model():
    table = knn.read_table(mostly_blank())
    predictions = knn.fit_table(table, "label", k=3).run(table)
    offered, expected = [Blocks.typed(table), predictions.blocks()], [table.frame, predictions.frame]
    watched = [weakref.ref(table), weakref.ref(predictions.model)]
    del table, predictions
    gc.collect()
    assert [each() for each in watched] == [None, None]
    assert list(map(knn.to_csv, offered)) == list(map(knn.to_csv, expected))


def test_save_is_offered_only_for_a_file_that_would_open_again(monkeypatch):
    content = pd.DataFrame(np.random.default_rng(0).normal(size=(3_000, 4))).add_prefix("x").to_parquet()
    size = len(scene_files.save(opened(content).study))
    for limit, fits in ((1.3 * size, True), (0.99 * size, False)):
        monkeypatch.setattr(scene_files, "MAX_FILE_BYTES", limit)
        assert scene_files.can_save(opened(content).upload) is fits
