"""A study's model of all its rows, with the score that is honest for its settings."""

from dataclasses import replace

from knn_core import Predictor
from knn_core.predicting.tuned import Search
from knn_core.tables.table_model import fit_model
from knn_ui.state.scene import Scene
from knn_ui.state.study import Study, model_bytes


def _aim(study: Study) -> tuple[bool, str, bool]:
    """Whether for rare classes, the scaling, and whether for plain KNN, as the search behind plain settings was."""
    origin, plain = study.scene.origin, study.scene.settings.learned is None
    return (
        origin.rare_classes and study.problem.classify,
        origin.scale,
        plain and not (origin.automatic or origin.searched),
    )


def search(study: Study) -> Search:
    def make() -> Search:
        rare_classes, scale, plain = _aim(study)
        found = Search(study.problem, {"scale": scale} | ({"learned": None} if plain else {}), rare_classes)
        found.settings  # noqa: B018  # worked out once, on first use
        return found

    return study.cache.get("search", (study.problem_key, _aim(study)), make, lambda _: study.problem.X.nbytes)


def tuned(study: Study) -> Scene:
    """The scene with the settings that the search finds. Its picture is then of that model, unless chosen otherwise."""
    scene, found = study.scene, search(study).settings
    origin = replace(scene.origin, searched=True, k=found.k)
    return replace(scene, settings=found, origin=origin, alone=bool(scene.alone))


def predictor(study: Study) -> tuple[Predictor, tuple[object, ...]]:
    """The predictor for the scene's settings and cut-off, and a key for whatever is computed from it."""
    problem, cutoff = study.problem, study.cutoff
    settings, _ = study.usable(study.scene.settings, len(problem.y))
    found = search(study) if study.scene.origin.owes_to_search(settings) else None
    key = (study.problem_key, settings, found and _aim(study))

    def fit() -> Predictor:
        return Predictor(fit_model(problem, settings), search=found)

    # A predictor shares a shelf with Explore's models, which bounds how many big ones are kept.
    made = study.cache.get("model", key, fit, lambda made: model_bytes(made.model))
    made = made.with_cutoff(cutoff.label, cutoff.share, costs=cutoff.costs) if cutoff else made
    return made, (*key, made.cutoff)
