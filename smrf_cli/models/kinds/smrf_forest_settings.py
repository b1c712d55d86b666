"""The settings of `smrf_forest`."""

from typing import Literal

from pydantic import Field

from smrf_cli.engine.smrf.mappings import FUNCTIONS
from smrf_cli.models.kinds.forest_settings import RandomForestSettings
from smrf_cli.models.patterns.committee import CommitteeModel
from smrf_cli.models.patterns.tabulating import Drawing
from smrf_cli.models.settings import GraphSettings
from smrf_cli.models.tables.data import TableData

CRISP_THINNING = 10  # where learned trees find a crisp concept, so many times fewer chains are drawn; a round figure


class SMRFForestSettings(GraphSettings):
    """A forest and kernel regressions on the patterns and chains of graphs, for any targets."""

    kind: Literal["smrf_forest"] = "smrf_forest"
    trees: int = Field(500, ge=1, le=100_000, description="Bagged trees over the patterns and rules.")
    rules: int = Field(
        2000, ge=1, le=100_000, description="Random one-path SMRF trees, where objects hold more than categories."
    )
    max_objects: int = Field(3, ge=1, le=8, description="The most objects bound on one path.")

    def drawing(self, is_crisp: bool = False) -> Drawing:
        chains = max(self.rules // CRISP_THINNING, 1) if is_crisp else self.rules
        return Drawing(chains, self.max_objects, tuple(self.mappings or FUNCTIONS), brief=False)

    def learn_committee(self, table: TableData, seed: int, jobs: int) -> CommitteeModel:
        settings = RandomForestSettings.model_validate({"trees": self.trees, "oob": True})
        return CommitteeModel.learn(settings, table, seed, jobs)
