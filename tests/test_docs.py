"""The manual's code samples run, and its links lead somewhere."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SAMPLES = {
    f"{page.stem}-{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.S))
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_code_sample_runs(name, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"Age": rng.integers(1, 80, 80), "Port": rng.choice(["C", "Q", "S"], 80)})
    rows.assign(Survived=(rows.Age < 30).astype(int)).to_csv(tmp_path / "train.csv", index=False)
    rows.head(9).to_csv(tmp_path / "new.csv", index=False)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(SAMPLES[name], names)
    assert "knn" in names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")
