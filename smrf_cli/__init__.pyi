# Written by `make generated`, since the package loads these names lazily.
# ruff: noqa: I001, E501
# fmt: off
from typing import Any
from smrf_cli.models.estimators.classifier import Classifier
from smrf_cli.models.estimators.graphs import GraphClassifier
from smrf_cli.models.estimators.patterns import PatternEstimator, PatternRegressor
from smrf_cli.models.estimators.tables import Regressor, TableEstimator
from smrf_cli.data.reading.graph_files import read_graphs as read_graphs
from smrf_cli.data.reading.graph_files import read_smiles as read_smiles
from smrf_cli.data.containers.hierarchy import Hierarchy as Hierarchy
from smrf_cli.data.reading.tables import read_table as read_table
from smrf_cli.errors import InputError as InputError
from smrf_cli.models.estimators.files import load_model as load_model
from smrf_cli.models.estimators.files import save_model as save_model
from smrf_cli.models.estimators.patterns import PatternTransformer as PatternTransformer
from smrf_cli.models.estimators.splitters import BlockFolds as BlockFolds

__version__: str
__all__: list[str]

class SMRFTreeClassifier(GraphClassifier):
    def __init__(self, learner: Any = ..., *, mappings: Any = ..., max_objects: Any = ..., max_questions: Any = ..., beam_width: Any = ..., graded: Any = ..., candidate_leaves: Any = ..., mapping_samples: Any = ..., restarts: Any = ..., sigmas: Any = ..., alpha: Any = ..., tolerance: Any = ..., attributes: Any = ..., angles: Any = ..., directed: Any = ..., world_coordinates: Any = ..., positive: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class SMRFForestClassifier(GraphClassifier):
    def __init__(self, *, mappings: Any = ..., n_estimators: Any = ..., rules: Any = ..., max_objects: Any = ..., attributes: Any = ..., angles: Any = ..., directed: Any = ..., world_coordinates: Any = ..., positive: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class SMRFForest(PatternEstimator):
    def __init__(self, *, mappings: Any = ..., n_estimators: Any = ..., rules: Any = ..., max_objects: Any = ..., attributes: Any = ..., angles: Any = ..., directed: Any = ..., world_coordinates: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class SMRFForestRegressor(PatternRegressor):
    def __init__(self, *, mappings: Any = ..., n_estimators: Any = ..., rules: Any = ..., max_objects: Any = ..., attributes: Any = ..., angles: Any = ..., directed: Any = ..., world_coordinates: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class PCT(TableEstimator):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., min_samples_leaf: Any = ..., max_depth: Any = ..., criterion: Any = ..., supervision: Any = ..., max_leaves: Any = ..., shrinkage: Any = ..., f_test: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class PCTRegressor(Regressor):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., min_samples_leaf: Any = ..., max_depth: Any = ..., criterion: Any = ..., supervision: Any = ..., max_leaves: Any = ..., shrinkage: Any = ..., f_test: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class PCTClassifier(Classifier):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., min_samples_leaf: Any = ..., max_depth: Any = ..., criterion: Any = ..., supervision: Any = ..., max_leaves: Any = ..., shrinkage: Any = ..., f_test: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ..., hierarchy: Any = ...) -> None: ...

class Rule(TableEstimator):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., min_samples_leaf: Any = ..., max_depth: Any = ..., max_rules: Any = ..., linear_terms: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class RuleRegressor(Regressor):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., min_samples_leaf: Any = ..., max_depth: Any = ..., max_rules: Any = ..., linear_terms: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class RuleClassifier(Classifier):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., min_samples_leaf: Any = ..., max_depth: Any = ..., max_rules: Any = ..., linear_terms: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ..., hierarchy: Any = ...) -> None: ...

class PCTForest(TableEstimator):
    def __init__(self, n_estimators: Any = ..., *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., min_samples_leaf: Any = ..., max_depth: Any = ..., criterion: Any = ..., supervision: Any = ..., oob_score: Any = ..., ranking: Any = ..., vote: Any = ..., bootstrap: Any = ..., top_features: Any = ..., max_features: Any = ..., splitter: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class PCTForestRegressor(Regressor):
    def __init__(self, n_estimators: Any = ..., *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., min_samples_leaf: Any = ..., max_depth: Any = ..., criterion: Any = ..., supervision: Any = ..., oob_score: Any = ..., ranking: Any = ..., vote: Any = ..., bootstrap: Any = ..., top_features: Any = ..., max_features: Any = ..., splitter: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class PCTForestClassifier(Classifier):
    def __init__(self, n_estimators: Any = ..., *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., min_samples_leaf: Any = ..., max_depth: Any = ..., criterion: Any = ..., supervision: Any = ..., oob_score: Any = ..., ranking: Any = ..., vote: Any = ..., bootstrap: Any = ..., top_features: Any = ..., max_features: Any = ..., splitter: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ..., hierarchy: Any = ...) -> None: ...

class Boosting(TableEstimator):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., oob_score: Any = ..., ranking: Any = ..., n_estimators: Any = ..., learning_rate: Any = ..., max_depth: Any = ..., min_samples_leaf: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class BoostingRegressor(Regressor):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., oob_score: Any = ..., ranking: Any = ..., n_estimators: Any = ..., learning_rate: Any = ..., max_depth: Any = ..., min_samples_leaf: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class BoostingClassifier(Classifier):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., oob_score: Any = ..., ranking: Any = ..., n_estimators: Any = ..., learning_rate: Any = ..., max_depth: Any = ..., min_samples_leaf: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ..., hierarchy: Any = ...) -> None: ...

class AutoForest(TableEstimator):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., n_estimators: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class AutoForestRegressor(Regressor):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., n_estimators: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class AutoForestClassifier(Classifier):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., n_estimators: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ..., hierarchy: Any = ...) -> None: ...

class Beam(TableEstimator):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., min_samples_leaf: Any = ..., max_depth: Any = ..., width: Any = ..., alpha: Any = ..., shrinkage: Any = ..., max_nodes: Any = ..., similarity: Any = ..., beta: Any = ..., predict_with: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class BeamRegressor(Regressor):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., min_samples_leaf: Any = ..., max_depth: Any = ..., width: Any = ..., alpha: Any = ..., shrinkage: Any = ..., max_nodes: Any = ..., similarity: Any = ..., beta: Any = ..., predict_with: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class BeamClassifier(Classifier):
    def __init__(self, *, per_target: Any = ..., target_weights: Any = ..., scale_targets: Any = ..., w0: Any = ..., parent_weights: Any = ..., min_samples_leaf: Any = ..., max_depth: Any = ..., width: Any = ..., alpha: Any = ..., shrinkage: Any = ..., max_nodes: Any = ..., similarity: Any = ..., beta: Any = ..., predict_with: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ..., hierarchy: Any = ...) -> None: ...

class Baseline(TableEstimator):
    def __init__(self, *, per_target: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class BaselineRegressor(Regressor):
    def __init__(self, *, per_target: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...

class BaselineClassifier(Classifier):
    def __init__(self, *, per_target: Any = ..., distance: Any = ..., n_jobs: Any = ..., random_state: Any = ..., hierarchy: Any = ...) -> None: ...

class GraphBaselineClassifier(GraphClassifier):
    def __init__(self, *, attributes: Any = ..., angles: Any = ..., directed: Any = ..., world_coordinates: Any = ..., positive: Any = ..., n_jobs: Any = ..., random_state: Any = ...) -> None: ...
