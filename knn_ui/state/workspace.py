"""One visitor's scene and files, which every page shares."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import Struct

from knn_core.base.parallel import report
from knn_core.datasets import Recipe
from knn_ui.records.checking import Number, Text
from knn_ui.state import links
from knn_ui.state.files import File, FileNote, Upload
from knn_ui.state.scene import TINY, Query, Scene, first_scene, opening_scene
from knn_ui.state.study import Study
from knn_ui.state.tabs import Work

MAX_SET_ASIDE = 20
MAX_LOST = 5


@dataclass(frozen=True)
class Desk:
    """What the stage needs that is no part of the scene, and so of no link."""

    size: tuple[int, int] = (860, 500)  # the picture's, in pixels
    tool: Text = "query"
    paint: Number | None = None  # the class index, or the value, that the tools draw
    typing: bool = False  # the selected query's values are open for typing
    versed: bool = False  # the visitor is past the first scene's few controls
    revealed: Query | None = None
    notice: str = ""
    everywhere: bool = False  # the pages that have no stage show the notice too

    @property
    def kept(self) -> "Desk":
        """For the tab's storage. The rest could quote an upload."""
        return Desk(self.size, self.tool, self.paint, self.typing, self.versed)


@dataclass
class Stroke:
    """One press and drag of a drawing tool."""

    before: Scene
    row: int | None = None  # the row being moved
    dab: np.ndarray | None = None  # where the brush last left a row
    begun: bool = False


class Workspace(Work):
    stored_as = "workspace"

    class Record(Struct):
        scene: str  # packed; "" while it is the upload's
        desk: Desk
        upload: FileNote | None
        others: tuple[FileNote, ...]  # earlier files
        drawings: int = 0
        set_aside: dict[Text, str] = {}

    def __init__(self, scene: Scene | None = None, sets_aside: bool = True) -> None:
        self.scene = scene or first_scene()
        self.desk = Desk()
        self.stroke: Stroke | None = None
        self.sets_aside = sets_aside
        self.set_aside: dict[str, str] = {}  # drawings that another scene has replaced: packed, by name, oldest first
        self._drawings = 0
        self.upload: Upload | None = None
        self._upload_scene = opening_scene(None)
        self.previous: tuple[File, Scene] | None = None  # what the upload replaced; its table is not kept
        self.missing: FileNote | None = None  # the upload, when the server no longer has it
        self.lost: tuple[FileNote, ...] = ()  # earlier files that it no longer has

    def __copy__(self) -> "Workspace":
        twin = Workspace()
        vars(twin).update(vars(self), stroke=None)
        return twin

    @property
    def study(self) -> Study:
        return Study(self.scene, self.upload)

    @property
    def upload_scene(self) -> Scene:
        return self._upload_scene if self.scene.recipe else self.scene

    def say(self, notice: str, everywhere: bool = False) -> None:
        """Show a sentence on the stage until the next thing the visitor does there."""
        self.desk = replace(self.desk, notice=notice, everywhere=everywhere)

    def open(self, scene: Scene, upload: Upload | None = None) -> None:
        """Switch to another scene, if it works. The drawing or the file that it replaces stays at hand."""
        if scene.recipe or upload or not self.missing:
            Study(scene, upload or self.upload).check()
        report(1)  # the last chance to be abandoned for a later choice
        notice = self._set_edits_aside() if scene != self.scene else ""
        self._upload_scene = self.upload_scene
        if upload and self.upload and upload.file.content is not self.upload.file.content:
            self.previous = self.upload.file, self._upload_scene
        if upload and self.missing:
            self.lost, self.missing = (self.missing, *self.lost[: MAX_LOST - 1]), None
        self.scene, self.upload, self.stroke = scene, upload or self.upload, None
        drawing = scene.recipe is not None and scene.recipe.dataset.bounds is not None and not scene.edits
        tiny = scene.recipe is None and self.upload is not None and self.upload.table.height <= TINY
        self.desk = Desk(self.desk.size, "brush" if drawing else "query", None, tiny, self.desk.versed, notice=notice)

    def _set_edits_aside(self) -> str:
        """Keep the scene if it is a drawing on built-in data, and say where it went."""
        scene = self.scene
        if not (scene.recipe and scene.edits and self.sets_aside):
            return ""
        self._drawings += 1
        name = f"Drawing {self._drawings}: {scene.recipe.dataset.label}"
        self.set_aside = dict([*self.set_aside.items(), (name, links.pack(scene.public))][-MAX_SET_ASIDE:])
        return f"Your edits are kept at the top of the dataset list, as “{name}”."

    def open_drawing(self, name: str) -> None:
        if name in self.set_aside:
            self.open(links.unpack(self.set_aside[name]))
            self.set_aside = {other: packed for other, packed in self.set_aside.items() if other != name}

    def open_dataset(self, recipe: Recipe | None) -> None:
        """A built-in dataset as plain KNN or, for None, the upload as it was left."""
        if recipe or self.scene.recipe:
            self.open(opening_scene(recipe) if recipe else self._upload_scene)

    def regain(self, upload: Upload, scene: Scene) -> None:
        """Have the missing upload again, and stay on built-in data if that is open."""
        Study(scene, upload).check()
        self.upload, self._upload_scene, self.missing = upload, scene, None
        self.scene = self.scene if self.scene.recipe else scene

    def forget_missing(self) -> None:
        if self.scene.recipe is None:
            self.open(first_scene())
        self.missing = None

    def record(self) -> Record:
        def note(file: File, scene: Scene, columns: str = "") -> FileNote:
            whole = file.hosted and not scene.private  # the host's file is no secret
            return FileNote.of(file, scene=links.pack(scene if whole else scene.public), columns=columns)

        upload = note(self.upload.file, self.upload_scene, self.upload.columns) if self.upload else self.missing
        others = (note(*self.previous), *self.lost) if self.previous else self.lost
        scene = links.pack(self.scene.public) if self.scene.recipe else ""
        return self.Record(scene, self.desk.kept, upload, others[:MAX_LOST], self._drawings, self.set_aside)

    def restore(self, record: Record) -> None:
        if record.upload:
            self._upload_scene = links.unpack(record.upload.scene)
        self.scene = self._upload_scene if record.upload and not record.scene else links.unpack(record.scene)
        self.desk, self.missing, self.lost = record.desk, record.upload, record.others
        self._drawings, self.set_aside = record.drawings, record.set_aside
