"""A visitor's own files. Their content stays in the server's memory; a tab is told only what a `FileNote` holds."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from inspect import signature
from typing import Any

from msgspec import Struct

from knn_core import read_table
from knn_core.base.limits import VAST_CELLS
from knn_core.reading.table import Table
from knn_ui.records.checking import Text, one_of
from knn_ui.state.cache import Cache

SCENE_SUFFIX = ".knn"

Keyword: Any = one_of(name for name in signature(read_table).parameters if name not in ("source", "like"))


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]


@dataclass(frozen=True, eq=False)
class File:
    name: str
    content: bytes
    overrides: Mapping[str, Any] = field(default_factory=dict)  # keywords for read_table
    hosted: str = ""  # for the file that the server was started with, the digest by which links name it

    @property
    def is_scene(self) -> bool:
        return self.name.lower().endswith(SCENE_SUFFIX)


@dataclass(frozen=True, eq=False)
class Upload:
    """A visitor's own table. It lives in their workspace alone, and so does all that is computed from it."""

    name: str  # the table's, which a saved scene remembers
    table: Table
    file: File
    cache: Cache = field(default_factory=Cache)

    def __post_init__(self) -> None:
        if self.table.size > VAST_CELLS:
            self.cache.always_kept = 1

    @property
    def columns(self) -> str:
        return digest(repr(sorted(self.table.kinds)).encode())

    @property
    def source(self) -> File | None:
        """The file, if it can be read again with other options. A saved scene holds its table already read."""
        return None if self.file.is_scene else self.file


class FileNote(Struct, frozen=True, omit_defaults=True):
    """Enough to ask for a file again and to restore the choices made for it, but none of its rows."""

    name: Text
    overrides: dict[Keyword, Text | int | bool | tuple[Text, ...] | dict[Text, Text | bool]] = {}
    hosted: str = ""
    scene: str = ""  # for a table to learn from: packed, without queries or edits
    columns: str = ""  # and a digest of its columns' names, by which it is known under another name
    mapping: dict[Text, Text] = {}  # for rows to predict: which of its columns each training column is

    @staticmethod
    def of(file: File, **choices: Any) -> "FileNote":
        return FileNote(file.name, dict(file.overrides), file.hosted, **choices)
