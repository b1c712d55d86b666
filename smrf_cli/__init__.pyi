# Written by `make generated`, since the package loads these names lazily.
# ruff: noqa: I001
from smrf_cli.data.reading.graphs import read_graphs as read_graphs
from smrf_cli.data.containers.hierarchy import Hierarchy as Hierarchy
from smrf_cli.data.reading.tables import read_table as read_table
from smrf_cli.errors import InputError as InputError
from smrf_cli.models.model_file import load_model as load_model
from smrf_cli.models.model_file import save_model as save_model
from smrf_cli.models.pct.auto import AutoForest as AutoForest
from smrf_cli.models.pct.auto import AutoForestClassifier as AutoForestClassifier
from smrf_cli.models.pct.auto import AutoForestRegressor as AutoForestRegressor
from smrf_cli.models.pct.beam import Beam as Beam
from smrf_cli.models.pct.beam import BeamClassifier as BeamClassifier
from smrf_cli.models.pct.beam import BeamRegressor as BeamRegressor
from smrf_cli.models.pct.forest import PCTForest as PCTForest
from smrf_cli.models.pct.forest import PCTForestClassifier as PCTForestClassifier
from smrf_cli.models.pct.forest import PCTForestRegressor as PCTForestRegressor
from smrf_cli.models.pct.tree import Baseline as Baseline
from smrf_cli.models.pct.tree import BaselineClassifier as BaselineClassifier
from smrf_cli.models.pct.tree import BaselineRegressor as BaselineRegressor
from smrf_cli.models.pct.tree import PCT as PCT
from smrf_cli.models.pct.tree import PCTClassifier as PCTClassifier
from smrf_cli.models.pct.tree import PCTRegressor as PCTRegressor
from smrf_cli.models.smrf.forest import SMRFForestClassifier as SMRFForestClassifier
from smrf_cli.models.smrf.tree import SMRFTreeClassifier as SMRFTreeClassifier

__version__: str
__all__: list[str]
