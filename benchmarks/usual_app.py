"""The usual Streamlit KNN app, as the peer on screen: scikit-learn, a slider, and st.plotly_chart.

A 200×200 heatmap shows the regions. That chart reports no click on empty space, so an invisible 80×80 lattice of
points takes the clicks.
"""

import numpy as np
import plotly.graph_objects as go
import streamlit as st
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier

X, y = st.cache_data(make_blobs)(500, centers=3, cluster_std=2.5, random_state=2)
k = st.sidebar.slider("k", 1, 50, 5)
metric = st.sidebar.selectbox("Metric", ["euclidean", "manhattan", "chebyshev"])
model = KNeighborsClassifier(k, metric=metric).fit(X, y)


def lattice(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    xs, ys = np.linspace(X.min(axis=0) - 1, X.max(axis=0) + 1, size).T
    return xs, ys, np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)


clicked = st.session_state.get("chart", {}).get("selection", {}).get("points")
if clicked:
    st.session_state.query = [clicked[0]["x"], clicked[0]["y"]]
query = st.session_state.setdefault("query", X.mean(axis=0).tolist())

xs, ys, cells = lattice(200)
targets = lattice(80)[2]
figure = go.Figure(layout={"height": 520, "showlegend": False, "clickmode": "event+select"})
figure.add_heatmap(x=xs, y=ys, z=model.predict(cells).reshape(200, 200), opacity=0.3, showscale=False, hoverinfo="skip")
figure.add_scatter(x=X[:, 0], y=X[:, 1], mode="markers", marker={"color": y}, hoverinfo="skip")
figure.add_scatter(x=targets[:, 0], y=targets[:, 1], mode="markers", marker={"opacity": 0}, hoverinfo="none")
figure.add_scatter(x=[query[0]], y=[query[1]], mode="markers", marker={"symbol": "x", "size": 14}, hoverinfo="skip")
st.plotly_chart(figure, key="chart", on_select="rerun", selection_mode="points", config={"showSendToCloud": False})
st.text(f"({query[0]:.2f}, {query[1]:.2f}), k = {k}, {metric}: class {model.predict([query])[0]}")
