import numpy as np

from smrf_cli import SMRFTreeClassifier, read_smiles
from smrf_cli.models.description import Explanation
from smrf_cli.models.graphs.explanation import explain
from smrf_cli.models.graphs.structures import structure_scene
from smrf_cli.report.scene_picture import draw_explanations


def scene_of(smiles):
    return structure_scene(read_smiles([smiles]).structures[0], "")


def words(panel):
    return sorted(filter(None, (text.get_text() for text in panel.texts)))


def test_bonds_and_symbols():
    scene = scene_of("N#Cc1ccccc1C(=O)[NH3+]")
    (panel,) = draw_explanations([Explanation.model_validate_json(scene.model_dump_json())]).axes
    (bonds,) = panel.collections
    assert len(bonds.get_segments()) == 3 + 1 + 6 * 2 + 1 + 2 + 1
    dashed = [ends for ends, (_, dashes) in zip(bonds.get_segments(), bonds.get_linestyles(), strict=True) if dashes]
    centre = np.mean([each.path[0] for each in scene.objects[2:8]], axis=0)
    assert len(dashed) == 6
    assert np.linalg.norm(np.array(dashed) - centre, axis=2).max() < 0.9  # inside the ring
    assert set("".join(words(panel))) == set("NOH₃⁺")


def test_a_double_bond_keeps_its_geometry():
    cis, trans = (np.array([each.path[0] for each in scene_of(f"C/C=C{way}C").objects]) for way in "\\/")
    assert np.linalg.norm(cis[0] - cis[3]) < 2.1 < np.linalg.norm(trans[0] - trans[3])


def test_marks():
    scene = scene_of("CCCCCC")
    for index, mark in enumerate(["A, B (0)", "", "counted (2)", "counted (3)", "1", "1, C"]):
        scene.objects[index].mark = mark
    (panel,) = draw_explanations([scene]).axes
    assert words(panel) == ["A, B", "C"]
    legend = panel.get_legend()
    colors = {
        text.get_text(): patch.get_facecolor() for text, patch in zip(legend.texts, legend.get_patches(), strict=True)
    }
    marked = {
        name: [tuple(each.center) for each in panel.patches if each.get_facecolor() == colors[name]] for name in colors
    }
    places = [each.path[0] for each in scene.objects]
    assert marked == {"counted": places[2:4], "1": places[4:6]}


def test_a_concept_marks_its_atom():
    plain = ["C" * length + "O" for length in range(1, 13)]
    graphs = read_smiles(plain + [f"{each}Cl" for each in plain])
    model = SMRFTreeClassifier().fit(graphs, np.repeat([0, 1], len(plain))).model_
    (scene,) = explain(model, read_smiles(["CCCOCl"]))
    marked = [atom.element for atom, each in zip(scene.structure.atoms, scene.objects, strict=True) if each.mark]
    assert marked in (["Cl"], ["O"])
