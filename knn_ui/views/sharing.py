"""Taking a scene away: Save, and the Share dialog with its link and QR code."""

from typing import Any
from urllib.parse import urlencode, urlsplit

import segno
import streamlit as st

from knn_ui.rooms.sheets import LOOPBACK
from knn_ui.state import links, scene_files
from knn_ui.state.files import SCENE_SUFFIX
from knn_ui.state.workspace import Workspace
from knn_ui.views import shell
from knn_ui.views.copying import copy_button
from knn_ui.views.files import stem

SAVE_HELP = "The table, your choices and the settings in one file. To carry on later, open it like any other file."
TOO_LARGE = "Saved, this table would pass the 100 MB that can be opened. Keep its own file, and a link from Share."
MAX_QR = 1_200  # characters; a denser code cannot be scanned from a screen


def home_address(page: st.Page) -> str:
    """The first page as others reach it. In a classroom that is the server's address, even for the teacher."""
    here, public = urlsplit(st.context.url or ""), st.get_option("browser.serverAddress")
    if here.hostname in LOOPBACK and public not in LOOPBACK:
        here = here._replace(netloc=here.netloc.replace(here.hostname, public))
    path = here.path.rstrip("/").removesuffix(f"/{page.url_path}")  # the browser's, as a proxy may strip a prefix
    return here._replace(path=f"{path}/").geturl()


def save_button(workspace: Workspace, label: str = "Save", **look: Any) -> None:
    """The file is made when the button is pressed, from the scene as it is then."""
    upload = workspace.study.upload
    name = (stem(upload.name) if upload else "scene") + SCENE_SUFFIX
    look |= {"help": SAVE_HELP, "icon": ":material/save:", "on_click": "ignore"}
    if upload and not scene_files.can_save(upload):
        look |= {"disabled": True, "help": TOO_LARGE}
    st.download_button(label, lambda: scene_files.save(workspace.study), name, "application/octet-stream", **look)


@st.dialog("Share this scene", width="medium")
def share(workspace: Workspace) -> None:
    scene, study = workspace.scene, workspace.study
    link = f"{shell.tab().home}?{urlencode(links.parameters(study))}"
    if scene.recipe is None:
        st.info("A link never holds uploaded data, so this one has only the settings. The file has the whole scene.")
    elif scene.private:
        st.info("A query here came from an uploaded file, so the link holds no queries. The file has the whole scene.")
    elif links.shareable(study) != study.pinned:
        st.warning("This scene is too big for a link, which leaves out your edits. The file has the whole scene.")
    st.code(link, language=None)
    code, rest = st.columns([3, 2], vertical_alignment="center")
    if not links.holds_data(study):
        code.caption("A QR code would open other data. To show these to a class, press **Class** and start one.")
    elif len(link) <= MAX_QR:
        code.image(segno.make(link, error="l").svg_data_uri(scale=8, light="white", border=3), width="stretch")
    else:
        code.caption("This link is too long for a QR code that a phone could read.")
    if urlsplit(link).hostname in LOOPBACK:
        rest.caption("This address works on this computer only. For a class, start with `knn-playground --classroom`.")
    with rest:
        copy_button("link", link, "Copy link")
        save_button(workspace, "Save to a file")
