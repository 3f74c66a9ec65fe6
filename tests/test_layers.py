"""Imports go one way: pages, knn_ui, knn_core."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PEERS = {"sklearn", "scipy", "faiss", "pykdtree", "benchmarks"}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [("knn_core", {"streamlit", "plotly", "knn_ui", "pages"}), ("knn_ui", {"pages", "app"}), ("pages", {"numba"})],
)
def test_a_layer_imports_nothing_above_it_and_no_other_knn(folder, forbidden):
    found = {name for path in (ROOT / folder).rglob("*.py") for name in imported(path)}
    assert found and not found & (forbidden | PEERS)


def test_importing_the_core_loads_no_user_interface():
    code = "import sys, knn_core; sys.exit(bool({'streamlit', 'plotly'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0
