"""Oversized and hostile files end quickly, in a process whose memory and time are capped."""

import io
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import knn_core as knn

MB = 1 << 20
SPARE_MEMORY = 1500 * MB  # of address space, beyond what a process that has read a small table holds
CPU_SECONDS = 10


def workbook(rows=(), strings=None):
    """A workbook whose sheet is made of these pieces of XML."""
    blank, file = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(blank)
    with zipfile.ZipFile(blank) as source, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in source.namelist():
            with archive.open(name, "w") as part:
                if name.endswith("sheet1.xml"):
                    part.write(b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">')
                    part.writelines([b"<sheetData>", *rows, b"</sheetData></worksheet>"])
                elif name == "[Content_Types].xml" and strings:
                    kind = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
                    entry = b'<Override PartName="/xl/sharedStrings.xml" ContentType="%s"/></Types>' % kind
                    part.write(source.read(name).replace(b"</Types>", entry))
                elif name != "xl/sharedStrings.xml":
                    part.write(source.read(name))
        if strings:
            start = b'<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
            archive.writestr("xl/sharedStrings.xml", start + strings + b"</sst>")
    return file.getvalue()


def ods(*pieces, start=b'<table:table table:name="a">'):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet", zipfile.ZIP_STORED)
        with archive.open("content.xml", "w") as part:
            part.writelines([start, *pieces, b"</table:table>"])
    return file.getvalue()


def repeated(rows, columns, text=b"x"):
    return ods(
        b'<table:table-row table:number-rows-repeated="%d"><table:table-cell table:number-columns-repeated="%d">'
        b"<text:p>%s</text:p></table:table-cell></table:table-row>" % (rows, columns, text)
    )


def parquet(column, width=1):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table({str(name): column for name in range(width)}), file, store_schema=False)
    return file.getvalue()


def sparse(rows, columns):
    return (
        b"@relation r\n"
        + b"".join(b"@attribute a%d real\n" % at for at in range(columns))
        + b"@data\n"
        + b"{}\n" * rows
    )


def numbered(count):
    return b"x,y\n" + b"".join(b"%d.5,class %d\n" % (row % 7, row // 3) for row in range(3 * count))


SHARED_ROW = b"<row>" + b'<c t="s"><v>0</v></c>' * 100 + b"</row>"
CASES = {
    "file": (lambda: b"1" * (100 * MB + 1), "100 MB"),
    "rows": (lambda: b"a,b\n" + b"1,2\n" * 1_000_001, "1,000,000 rows"),
    "very many rows": (lambda: b"1\n" * (49 * MB), "1,000,000 rows"),
    "very many quoted rows": (lambda: b'"a",b\nc\n' + b"1,2\n" * 9_000_000, "1,000,000 rows"),
    "empty lines": (lambda: b"a,b\n" + b"\n" * (99 * MB), "1,000,000 rows"),
    "columns": (lambda: (b"1," * 2000 + b"1\n") * 3, "2,000 columns"),
    "very many columns": (lambda: (b"1," * 2_000_000 + b"\n") * 20, "2,000 columns"),
    "a late wide row": (lambda: b"a,b\n" + b"1,2\n" * 999 + b"," * (90 * MB), "Line 1001"),
    "one line": (lambda: b"1," * (49 * MB), "Line 1 "),
    "one cell": (lambda: b"a,b\n1," + b"x" * (90 * MB) + b"\n", "Line 2 "),
    "a late cell": (lambda: b"a,b\n" + b"1,x\n" * 9999 + b"1," + b"x" * (90 * MB) + b"\n", "Line 10001 "),
    "an open quote": (lambda: b'a,b\n1,"' + (b"x" * 99 + b"\n") * 900_000, "line 2 "),
    "classes": (lambda: numbered(1001), "1,000 classes"),
    "unpacked": (lambda: workbook([b" " * MB] * 201), "200 MB"),
    "a far row": (lambda: workbook([b'<row r="999999999"><c><v>1</v></c></row>']), "1,000,000 rows"),
    "a far column": (lambda: workbook([b'<row><c r="XFD1"><v>1</v></c></row>'] * 5000), "2,000 columns"),
    "one row of a sheet": (lambda: workbook([b"<row>", *[b"<c/>" * MB] * 40, b"</row>"]), "2,000 columns"),
    "one text in every cell": (
        lambda: workbook([SHARED_ROW] * 5000, b"<si><t>" + b"x" * 30_000 + b"</t></si>"),
        "200 MB",
    ),
    "very many texts": (lambda: workbook([SHARED_ROW], b"<si/>" * (30 * MB)), "different texts"),
    "ods unpacked": (lambda: ods(*[b" " * MB] * 201), "200 MB"),
    "ods repeated rows": (lambda: repeated(10**12, 1), "1,000,000 rows"),
    "ods repeated columns": (lambda: repeated(1, 10**12), "2,000 columns"),
    "ods repeated text": (lambda: repeated(5000, 100, b"x" * 30_000), "200 MB"),
    "ods repeated spaces": (lambda: repeated(1, 1, b'<text:s text:c="999999999"/>'), "200 MB"),
    "ods entities": (
        lambda: ods(b"&a;", start=b'<!DOCTYPE d [<!ENTITY a "x">]><table:table table:name="a">'),
        "damaged",
    ),
    "parquet rows": (lambda: parquet(np.zeros(1_000_001)), "1,000,000 rows"),
    "parquet columns": (lambda: parquet([1], 2001), "2,000 columns"),
    "parquet cells": (lambda: parquet(pa.nulls(1_000_000), 200), "300 MB"),
    "parquet text": (lambda: parquet(pa.DictionaryArray.from_arrays(np.zeros(9999, "int8"), ["x" * MB])), "300 MB"),
    "arff columns": (lambda: sparse(1, 2001), "2,000 columns"),
    "arff sparse rows": (lambda: sparse(900_000, 2000), "limit"),
}


def refuse_under_a_cap(name):
    import resource
    import time

    make, message = CASES[name]
    data = make()
    knn.read_table(numbered(50))
    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (held + SPARE_MEMORY, resource.getrlimit(resource.RLIMIT_AS)[1]))
    start = time.process_time()
    with pytest.raises(knn.InputError, match=message):
        knn.fit_table(knn.read_table(data), "y")
    assert time.process_time() - start < CPU_SECONDS, name


@pytest.mark.slow
def test_each_limit_refuses_under_a_cap():
    if not Path("/proc/self/statm").exists():
        pytest.skip("this system cannot cap a process's address space")
    script = f"import runpy; test = runpy.run_path({__file__!r}); [*map(test['refuse_under_a_cap'], test['CASES'])]"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[3], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr[-3000:]


def test_a_large_table_of_small_numbers_holds_little_and_loses_nothing(monkeypatch):
    monkeypatch.setattr("knn_core.reading.read.LARGE_CELLS", 0)
    rows = "0,300,,yes,0.5\n1,-2,7,no,1.50\n" * 30_000
    table = knn.read_table(f"a,b,c,d,e\n{rows}".encode())
    assert table.nbytes / 60_000 < 8 + (1 + 4 + 4 + 2 + 9) + 1  # a line number, and the cells
    assert (table.frame["b"] ** 2).tolist()[:2] == [90_000, 4]
    assert knn.to_csv(table.cells).decode("utf-8-sig") == f"a,b,c,d,e\n{rows}"


@pytest.mark.slow
def test_many_threads_read_fit_and_predict_as_one_does():
    def journey(seed):
        random = np.random.default_rng(seed % 3)
        frame = pd.DataFrame({"x": random.normal(size=150), "kind": random.choice(list("abc"), 150)})
        frame["y"] = (frame["x"] + random.normal(size=150)).round(2) if seed % 3 else frame["x"] > 0.2
        table = knn.read_table(frame.to_csv(index=False).encode())
        predictor = knn.fit_table(table, "y")
        return predictor.score, predictor.predict(table).to_csv(), shared.predict(table).to_csv()

    training = knn.read_table(numbered(20).replace(b"class ", b""))
    shared = knn.fit_table(training, "y")
    alone = [journey(seed) for seed in range(3)]
    shared = knn.fit_table(training, "y")  # afresh, so that the threads race to fill its caches
    with ThreadPoolExecutor(9) as pool:
        assert list(pool.map(journey, range(9))) == alone * 3
