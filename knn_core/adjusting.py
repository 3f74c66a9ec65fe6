"""An honest score for settings that a search found and someone then changed."""

from dataclasses import replace

from knn_core.predictor import Predictor
from knn_core.settings import Settings
from knn_core.table_model import fit_model


def adjusted(found: Predictor, settings: Settings) -> Predictor:
    """A predictor with `settings`, which keep part of what `find_best` found.

    The kept part was chosen by the table's rows, so each trial uses instead what was found without its own rows.
    """
    if settings == found.settings:
        return found
    plain = vars(Settings())
    kept = {name for name, value in vars(settings).items() if value == getattr(found.settings, name) != plain[name]}
    kept |= {"column_weights"} if settings.column_weights else set()
    for_trials = [replace(settings, **{name: getattr(own, name) for name in kept}) for own in found.trial_settings]
    return Predictor(fit_model(found.problem, settings), found.trials, for_trials, tuned=False)
