"""What every model of graphs does: it encodes them, and reads new data as it read its training data."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.data.options import GraphOptions, NewDataOptions
from smrf_cli.data.reading.graph_files import open_new_graphs
from smrf_cli.data.reading.graphs import GraphReader
from smrf_cli.data.typing.columns import ColumnType
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.models.base import Model
from smrf_cli.models.graphs.encoding import column_type, encode
from smrf_cli.models.graphs.schema import ON_LINKS, GraphSchema, infer_schema, with_scene_attributes
from smrf_cli.models.graphs.tracks import Tracks


class GraphReadingModel(Model):
    graph_schema: GraphSchema
    reading: GraphOptions

    @abstractmethod
    def used_attributes(self) -> list[str]: ...

    def encode(self, graphs: Graphs) -> tuple[Scenes, Tracks]:
        return encode(self.graph_schema, graphs, self.used_attributes(), self.reading)

    def open(self, path: Path, edges: Path | None, given: NewDataOptions) -> GraphReader:
        return open_new_graphs(path, edges, self.reading, given)

    def read(self, reader: GraphReader, everything: bool = False, also: Sequence[str] = ()) -> Graphs:
        """Unless `everything`, only the columns that the model uses, and those of the attributes in `also`."""
        on_objects: dict[str, ColumnType | None] = {}
        on_edges: dict[str, ColumnType | None] = {}
        if everything:
            drawn = (each for each in self.graph_schema.attributes if each.kind not in ON_LINKS)
            present = set(reader.object_columns)
            on_objects = {name: column_type(each) for each in drawn for name in each.columns if name in present}
        for each in self.graph_schema.with_parts([*self.used_attributes(), *also]):
            wanted = on_edges if each.kind in ON_LINKS else on_objects
            wanted.update(dict.fromkeys(each.columns, column_type(each)))
        if self.graph_schema.timed:
            reader.sheet.require(self.reading.time, "The model was trained on tracks.")
        return reader.graphs(on_objects, on_edges, timed=self.graph_schema.timed)


def encode_training(graphs: Graphs, options: GraphOptions) -> tuple[GraphSchema, Scenes]:
    world_coordinates = options.world_coordinates
    if world_coordinates is None:
        world_coordinates = graphs.structures is None  # a molecule's frame is arbitrary
    schema = infer_schema(graphs, options.attributes, options.angles, options.directed, world_coordinates)
    scenes = encode(schema, graphs)[0].in_canonical_order()
    schema = with_scene_attributes(schema, scenes)
    return schema, replace(scenes, attributes=tuple(schema.layout.values()))
