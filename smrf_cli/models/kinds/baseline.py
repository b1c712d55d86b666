"""The model that any other has to beat."""

from typing import Literal

from smrf_cli.engine.pct.grower import Grown
from smrf_cli.models.settings import TableSettings
from smrf_cli.models.tables.model import Member, TableModel
from smrf_cli.models.tables.predictors import MeansOrMedoids
from smrf_cli.models.tables.problem import Problem


class BaselineSettings(TableSettings):
    """Predicts the training data's prototype; on graphs, each class's share of them."""

    kind: Literal["baseline"] = "baseline"


class Prototype(Member):
    predictor: MeansOrMedoids

    def titles(self) -> list[str]:
        return [""]


class BaselineModel(TableModel):
    takes_clustering = True
    reads_features = False

    settings: BaselineSettings
    members: list[Prototype]

    @classmethod
    def learn_member(cls, settings: BaselineSettings, problem: Problem) -> Prototype:
        return Prototype.model_construct(predictor=problem.single_tree(Grown.stump(problem.training.weights)))
