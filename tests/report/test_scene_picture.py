from smrf_cli.models.description import DrawnObject, Explanation
from smrf_cli.report.scene_picture import draw_explanations


def test_objects_links_and_rings_are_where_tracks_end():
    objects = [DrawnObject(path=[(0, 0), (1, 2)], fill="#FF0000"), DrawnObject(path=[(3, 4)], fill="#00FF00", mark="A")]
    scene = Explanation(
        title="g1", conditions=["A is red"], axes=["x", "y"], objects=objects, links=[(0, 1)], star=(5, 6)
    )
    (panel,) = draw_explanations([scene]).axes
    link, track, start, ends, ring, star = panel.collections
    assert [each.get_offsets().tolist() for each in (start, ends, ring, star)] == [
        [[0, 0]],
        [[1, 2], [3, 4]],
        [[3, 4]],
        [[5, 6]],
    ]
    assert ends.get_facecolor().tolist() == [[1, 0, 0, 1], [0, 1, 0, 1]]
    assert [each.get_segments()[0].tolist() for each in (link, track)] == [[[1, 2], [3, 4]], [[0, 0], [1, 2]]]
    assert {text.get_text(): tuple(text.xy) for text in panel.texts} == {"": (0.5, 1), "A": (3, 4), "A is red": (0, 0)}
