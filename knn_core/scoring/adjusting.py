"""What a search for the best settings found, and an honest score for those settings even after they are changed."""

from dataclasses import dataclass, replace

from knn_core.scoring.trials import Trial
from knn_core.settings import Settings
from knn_core.tables.predictor import Predictor
from knn_core.tables.problem import Problem
from knn_core.tables.table_model import fit_model


@dataclass(frozen=True, eq=False)
class Search:
    """The result of `find_best` without its model, which is big and quick to fit again."""

    settings: Settings
    trials: list[Trial]
    trial_settings: list[Settings]

    @staticmethod
    def behind(best: Predictor) -> "Search":
        return Search(best.settings, best.trials, best.trial_settings)

    def predictor(self, problem: Problem, settings: Settings) -> Predictor:
        """A predictor with `settings`, which keep all or part of what was found.

        The kept part was chosen by the table's rows, so each trial uses instead what was found without its own rows.
        """
        unchanged, found, plain = settings == self.settings, vars(self.settings), vars(Settings())
        kept = {name for name, value in vars(settings).items() if unchanged or value == found[name] != plain[name]}
        kept |= {"column_weights"} if settings.column_weights else set()
        for_trials = [replace(settings, **{name: getattr(own, name) for name in kept}) for own in self.trial_settings]
        return Predictor(fit_model(problem, settings), self.trials, for_trials, tuned=unchanged)
