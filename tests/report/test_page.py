"""The page, as Chromium shows it from a local file."""

import os
import shutil
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from smrf_cli.cli.main import main
from smrf_cli.experiment.results import Finding, read_runs
from smrf_cli.files import OutputFolder
from smrf_cli.report.build import write_report
from tests.report.helpers import dataset, model, run, scores

OFFLINE = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
FEATURE = "</td><script>document.title='ran'</script>$x^"
TARGET = "<img src=x onerror=document.title='ran'>" + "w" * 150
LEVEL = '"><b>&amp;'
MODEL = "few rules"
SPEC = f"""
note: <h2>note</h2>
data:
  sites: {{path: sites.csv, targets: ["<img*", noise, cover, rare]}}
models:
  "{MODEL}": {{kind: rules, max_rules: 3}}
  forest: {{kind: random_forest, trees: 5}}
  skipped: {{kind: pct, skip: {{sites: <i>too slow}}}}
evaluation: {{folds: 2}}
"""


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        (pytest.fail if os.environ.get("SMRF_REQUIRE_CHROMIUM") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@contextmanager
def opened(browser, path):
    """Afterwards, the page must have met no error and asked for nothing but itself."""
    page = browser.new_page()
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))  # what the page's policy blocks is told here
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def page(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    depth, other, noise = np.random.default_rng(0).normal(size=(3, 120))
    columns = {FEATURE: depth, "other": other, "noise": noise, TARGET: 3 * depth + noise / 4}
    classes = {"cover": np.where(other > 0, LEVEL, "bare"), "rare": (np.arange(120) % 40 == 0).astype(int)}
    pd.DataFrame(columns | classes).to_csv(folder / "sites.csv", index=False)
    (folder / "spec.yaml").write_text(SPEC)
    for arguments in (["cv", f"{folder}/spec.yaml", "--jobs=1", f"--out={folder}/out"], ["report", f"{folder}/out"]):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
    with opened(browser, folder / "out/report.html") as page:
        yield page


def table_of(page, title):
    return page.locator("figure", has=page.locator("figcaption", has_text=title)).first


def column(table, place):
    return table.locator(f"tbody tr:not([hidden]) td:nth-child({place})").all_text_contents()


def test_the_questions_come_in_order_each_with_a_sentence_and_a_picture(page):
    assert page.locator("h2").all_text_contents() == [
        "What was learned",
        "How good it is beside the baseline",
        "Which targets are predicted well and badly",
        "What matters",
        "Provenance",
    ]
    for section in page.locator("section").all()[:-1]:
        assert section.locator(".statement").first.is_visible()
        assert section.locator("img").first.is_visible()
    assert page.evaluate("Array.from(document.images).every((image) => image.naturalWidth > 0)")
    learned, quality, targets, *_ = page.locator("section").all_text_contents()
    assert "a sum of rules, fitted on all 120 rows" in learned
    assert f"The forest averages 5 trees, and relies on {FEATURE} and other." in learned
    assert "beats the baseline" in quality  # though the spec names none
    assert "never predicts a class that occurs: rare." in targets


def test_names_stay_text(page):
    assert page.title() == "smrf report: out"
    assert page.locator("script").count() == 1
    assert page.locator("b, i, img:not([src^='data:image/png'])").count() == 0
    assert column(table_of(page, "R² of each"), 1) == [TARGET, "noise"]
    assert any(FEATURE in term for term in column(table_of(page, "All its terms"), 1))
    assert column(table_of(page, "Confusion matrix of cover"), 1) == [LEVEL, "bare"]
    assert column(table_of(page, "Models without scores"), 3) == ["left out: <i>too slow"]


@pytest.mark.parametrize("width", [360, 1280])
def test_nothing_runs_off_the_page(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true; })")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_each_model_keeps_one_colour(page):
    pairs = page.evaluate(
        """Array.from(document.querySelectorAll(".swatch"), (each) => [each.nextSibling.data, each.style.background])"""
    )
    colours = pd.DataFrame([(name.strip(), colour) for name, colour in pairs]).drop_duplicates()
    assert sorted(colours[0]) == ["baseline", MODEL, "forest"]
    assert colours[1].is_unique


def test_three_thousand_targets_are_sorted_by_a_click_and_searched(browser, tmp_path):
    fits = np.random.default_rng(0).permutation(np.linspace(-12, 1, 2999))
    rows = [[f"t{place}", 990 + place, 1.0, fit] for place, fit in enumerate([None, *fits])]
    by_target = Finding(columns=["target", "n", "rmse", "r2"], rows=rows)
    out = OutputFolder(tmp_path)
    made = run({"d": dataset({"m": model(scores(rrmse=0.5), by_target=by_target)})})
    out.write("cv.json", made.record.model_dump_json())
    path = write_report(read_runs(tmp_path), out)
    assert path.stat().st_size < 1_000_000
    with opened(browser, path) as page:
        table = table_of(page, "R² of each")
        assert page.evaluate("document.documentElement.scrollHeight") < 3000

        def after_click(place):
            table.locator(f"th:nth-child({place})").click()
            return column(table, place)

        rising = [f"{fit:z.3f}" for fit in sorted(fits)]
        assert after_click(3) == [*rising, ""]
        assert after_click(3) == [*reversed(rising), ""]
        assert after_click(2)[9:12] == ["999", "1,000", "1,001"]
        assert after_click(1)[9:12] == ["t9", "t10", "t11"]
        table.get_by_role("searchbox").fill("T299")
        assert column(table, 1) == ["t299", *(f"t299{digit}" for digit in range(10))]
