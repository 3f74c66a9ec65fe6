"""Explore: what does KNN say here, and why?"""

import streamlit as st

from knn_ui.html.markup import literal
from knn_ui.views import datasets, shell
from knn_ui.views.board import stage
from knn_ui.views.model_bar import plain_button
from knn_ui.views.sharing import save_button, share

workspace = shell.workspace()
recipe = workspace.scene.recipe

with st.container(key="dataset_bar", gap="xsmall"):
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        datasets.dataset_picker(workspace)
        if recipe is None:
            with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width=260):
                st.markdown("Target", width="content")
                datasets.target_picker(workspace, label_visibility="collapsed", width=200)
        elif recipe.dataset.options:
            with st.popover("Adjust", icon=":material/tune:"):
                datasets.recipe_options(workspace)
        with st.popover("Open a file", icon=":material/upload:", key=f"open_{st.session_state.get('uploads')}"):
            datasets.uploader(workspace)
        if workspace.scene.origin.owes_to_search(workspace.scene.settings) or workspace.scene.settings.learned:
            plain_button(workspace)
        if recipe:
            st.caption(literal(recipe.dataset.help), width="content")
        else:
            st.page_link("pages/data.py", label="Check how it was read", icon=":material/table:")
            save_button(workspace, type="tertiary")
    datasets.show_refusal()

match stage("explore"):
    case "share":
        share(workspace)
    case "lessons":
        st.switch_page("pages/lessons.py")
