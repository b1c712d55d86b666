from smrf_cli.models.description import DrawnObject, Explanation
from smrf_cli.report.scene_picture import draw_explanations
from tests.report.helpers import lines


def test_objects_links_and_rings_are_where_tracks_end():
    objects = [DrawnObject(path=[(0, 0), (1, 2)], fill="#FF0000"), DrawnObject(path=[(3, 4)], fill="#00FF00", mark="A")]
    scene = Explanation(
        title="g1", conditions=["A is red"], axes=["x", "y"], objects=objects, links=[(0, 1)], star=(5, 6)
    )
    (panel,) = draw_explanations([scene]).axes
    first, second, ring, star = panel.collections
    assert [each.get_offsets().tolist() for each in (first, second, ring, star)] == [
        [[1, 2]],
        [[3, 4]],
        [[3, 4]],
        [[5, 6]],
    ]
    assert first.get_facecolor().tolist() == [[1, 0, 0, 1]]
    assert second.get_facecolor().tolist() == [[0, 1, 0, 1]]
    assert lines(panel) == [[[1, 2], [3, 4]], [[0, 0], [1, 2]]]
    assert {text.get_text(): tuple(text.xy) for text in panel.texts} == {"A": (3, 4), "A is red": (0, 0)}
