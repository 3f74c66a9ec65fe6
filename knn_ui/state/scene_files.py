"""A scene in a file: a zip of `scene.json` and, for uploaded data, the typed table as `table.parquet`.

The table is stored as it was read, so a later change to the reader cannot change a saved scene.
"""

import io
import zipfile
import zlib
from dataclasses import replace
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from knn_core import InputError, read_table
from knn_core.base.limits import MAX_COLUMNS, MAX_FILE_BYTES, MAX_ROWS
from knn_core.reading.formats.parquet import MAX_PARQUET_BYTES
from knn_core.reading.frames import table_from_columns
from knn_core.reading.table import Table
from knn_core.table import KINDS
from knn_core.tables.blocks import Blocks
from knn_ui.records.checking import Text, checked, one_of, parsed
from knn_ui.state import version_1
from knn_ui.state.files import File, Upload
from knn_ui.state.links import MAX_UNPACKED
from knn_ui.state.memory import BUDGET, to_learn_from
from knn_ui.state.scene import Scene, table_scene
from knn_ui.state.scene_format import VERSION, Values, checked_version, from_document, to_document
from knn_ui.state.study import Study

MAX_CELLS = MAX_PARQUET_BYTES // 2  # the most that an uploaded file can hold
MAX_TABLE_BYTES = 4 * MAX_FILE_BYTES  # unpacked
TYPES = {"number": "iuf", "date": "M"}  # NumPy's letters for the dtypes that a kind may have
OTHER_COLUMNS = "Its table does not have the columns that it lists."
KindName: Any = one_of(KINDS)


class SavedUpload(msgspec.Struct):
    name: Text
    kinds: dict[Text, KindName]
    header: bool


class SavedScene(msgspec.Struct, omit_defaults=True):
    """The content of scene.json."""

    version: int
    scene: Values
    upload: SavedUpload | None = None


def save(study: Study) -> bytes:
    saved, file = SavedScene(VERSION, to_document(study.pinned)), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        if upload := study.upload:
            saved.upload = SavedUpload(upload.name, upload.table.kinds, upload.table.has_header)
            archive.writestr("table.parquet", as_parquet(Blocks.typed(upload.table)))
        archive.writestr("scene.json", msgspec.json.format(msgspec.json.encode(saved), indent=1), zipfile.ZIP_DEFLATED)
    return file.getvalue()


def can_save(upload: Upload) -> bool:
    """Whether the file would open again. A table that came tightly packed, as in Parquet, may grow past the limit."""

    def fits() -> bool:
        sample = next(iter(Blocks.typed(upload.table)))
        return len(as_parquet(Blocks.of(sample))) * upload.table.height / len(sample) < 0.9 * MAX_FILE_BYTES

    return upload.table.nbytes < MAX_FILE_BYTES / 2 or upload.cache.get("savable", None, fits)


def as_parquet(blocks: Blocks) -> bytes:
    schema, file = pa.Schema.from_pandas(blocks.head, preserve_index=False), io.BytesIO()
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for block in blocks:
            writer.write_table(pa.Table.from_pandas(block, schema, preserve_index=False))
    return file.getvalue()


def load(file: File) -> tuple[Scene, Upload | None]:
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            values = checked(parsed(member(archive, "scene.json", MAX_UNPACKED)), Values, "The file")
            version = checked_version(values.get("version"))
            saved: SavedScene = checked(values, SavedScene, "The file")
            if saved.scene.get("recipe", True) is not None:
                return from_document(version, saved.scene), None
            if saved.upload is None:
                raise InputError("It does not hold its table.")
            table = read_parquet(member(archive, "table.parquet", MAX_FILE_BYTES), saved.upload)
        scene = from_document(version, saved.scene, table)
        if version == 1:
            table = replace(table, kinds=version_1.saved_kinds(table, scene))
        return scene, Upload(saved.upload.name, table, file)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, pa.ArrowException, KeyError, ValueError, OSError, EOFError, RuntimeError):
        raise InputError("It is damaged, or is not a scene saved from the playground.") from None


def read_file(file: File, instead_of: Upload | None = None) -> tuple[Scene, Upload | None]:
    """What Workspace.open needs, from a saved scene or from a table, if the server has the memory for it."""
    replaced = instead_of.table if instead_of and not instead_of.file.hosted else None
    with BUDGET.reading(file, replaced):
        scene, upload = _read(file)
    if upload:
        BUDGET.hold(file, upload.table, to_learn_from(upload.table), replaced)
    return scene, upload


def _read(file: File) -> tuple[Scene, Upload | None]:
    if not file.is_scene:
        table = read_table(file.content, **file.overrides)
        return table_scene(table.height), Upload(file.name, table, file)
    try:
        return load(file)
    except InputError as error:
        raise InputError(f"That scene could not be opened. {error}") from None


def member(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    with archive.open(name) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"It unpacks to more than the limit of {limit // 2**20} MB.")
    return data


def read_parquet(data: bytes, about: SavedUpload) -> Table:
    kinds = about.kinds
    labelled = [name for name, kind in kinds.items() if kind not in TYPES]
    shape = pq.read_metadata(io.BytesIO(data))
    unpacked = sum(shape.row_group(group).total_byte_size for group in range(shape.num_row_groups))
    too_many = shape.num_rows > MAX_ROWS or shape.num_columns > MAX_COLUMNS
    if too_many or shape.num_rows * shape.num_columns > MAX_CELLS or unpacked > MAX_TABLE_BYTES:
        raise InputError(f"Its table is past the limits of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns or 100 MB.")
    file = pq.ParquetFile(io.BytesIO(data), read_dictionary=labelled)
    if file.schema_arrow.names != list(kinds):
        raise InputError(OTHER_COLUMNS)

    def column(name: str) -> pd.Series:
        values = file.read([name]).to_pandas(ignore_metadata=True)[name]
        if values.dtype.kind not in TYPES.get(kinds[name], "Obiuf"):
            raise InputError(OTHER_COLUMNS)
        return values

    return table_from_columns(list(kinds), map(column, kinds), shape.num_rows, kinds, about.header)
