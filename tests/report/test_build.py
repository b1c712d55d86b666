import pytest

from smrf_cli.experiment.results import read_runs
from smrf_cli.files import OutputFolder
from smrf_cli.report.build import write_plots, write_report
from smrf_cli.report.figure import Picture
from tests.report.helpers import dataset, model, run, scores


@pytest.fixture
def drawn(monkeypatch):
    """The names of the pictures rendered so far."""
    names = []

    def render(picture, *formats):
        names.append(picture.name)
        return [bytes(20)] * len(formats)

    monkeypatch.setattr(Picture, "render", render)
    return names


def stored(folder, made):
    out = OutputFolder(folder)
    out.write("cv.json", made.record.model_dump_json())
    return out


def forest_run(error=0.5):
    return run({"d": dataset({"forest": model(scores(1, rrmse=1) + scores(2, rrmse=error))})})


def test_the_page_keeps_names_as_text_and_marks_the_best(tmp_path):
    models = {"<i>a": model(scores(rrmse=0.5)), "b": model(scores(rrmse=0.25))}
    out = stored(tmp_path, run({"=R&D": dataset(models, absent={"c": "<i>slow"})}, note="<i>note"))
    page = write_report(read_runs(tmp_path), out).read_text("utf-8")
    assert "<i>" not in page
    assert "&lt;i&gt;slow" in page
    assert "&lt;i&gt;note" in page
    assert '<td class="label">=R&amp;D</td>' in page
    assert "&lt;i&gt;a</td><td>0.500</td>" in page
    assert "<td><strong>0.250</strong></td>" in page
    assert (tmp_path / "tables/summary.csv").read_text().splitlines()[1] == "'=R&D,<i>a,0.5,"


def test_plots_are_drawn_again_only_when_they_are_gone_or_the_run_differs(tmp_path, drawn):
    first = forest_run()
    out = stored(tmp_path, first)
    write_plots(first, out)
    write_plots(first, out)
    assert drawn == ["saturation_rrmse"]

    (tmp_path / "plots/saturation_rrmse.png").unlink()
    write_plots(first, out)
    assert len(drawn) == 2

    second = forest_run(0.25)
    write_plots(second, stored(tmp_path, second))
    assert len(drawn) == 3


def test_a_report_of_several_folders_does_not_pass_for_one_runs_plots(tmp_path, drawn):
    made = forest_run()
    out = stored(tmp_path / "one", made)
    stored(tmp_path / "two", forest_run(0.25))
    write_plots(made, out)
    write_report(read_runs(tmp_path / "one") + read_runs(tmp_path / "two"), out)
    drawn.clear()
    write_plots(made, out)
    assert drawn == ["saturation_rrmse"]


def test_a_report_in_another_folder_leaves_no_cache_there(tmp_path, drawn):
    stored(tmp_path / "run", forest_run())
    write_report(read_runs(tmp_path / "run"), OutputFolder(tmp_path / "report"))
    assert {path.name for path in (tmp_path / "report").iterdir() if path.is_dir()} == {"plots", "tables"}
