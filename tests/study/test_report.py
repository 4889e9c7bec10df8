import csv
import json
import re
import shlex
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner

from iris_studio.base.errors import StudioError
from iris_studio.cli import signatures
from iris_studio.cli.study import study
from iris_studio.project.changes import Change
from iris_studio.project.editing import by_copying
from iris_studio.project.project import Project
from iris_studio.project.provenance import SCORES_SEEN
from iris_studio.study.report import write_report
from iris_studio.study.report.destination import WouldOverwrite
from iris_studio.study.report.table_files import as_latex
from iris_studio.study.results import stored_results
from iris_studio.study.run import run_study
from iris_studio.study.tables.table import ResultTable

HOSTILE = r"=<script>$\frac{$ & 5%_#眼"
QUICK = ["--feature", "lg", "--experiment", "recognition"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def command(*words):
    return CliRunner().invoke(signatures.command(study), list(map(str, words)), catch_exceptions=False)


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture
def rates_only(project, plan):
    return run_study(project, replace(plan, experiments=("recognition",)))


def test_the_report_is_whole_and_keeps_names_as_text(project, plan, tmp_path):
    project.apply(Change("edit", HOSTILE, "poor", {1: project.entry("truth", 1)}, scores_visible=True))
    experiments = [name for name in plan.experiments if not name.startswith("pupil")]
    results = run_study(project, replace(plan, layers=("truth", HOSTILE), experiments=experiments))
    page = Page(write_report([results], out := tmp_path / "out", formats=("svg", "csv", "tex")))
    assert "script" not in page.tags
    assert f"{HOSTILE} †" in page.text
    assert SCORES_SEEN in page.text
    assert all(link.startswith(("#", "data:image/svg+xml")) for link in page.links)
    assert str(tmp_path) not in page.text + (out / "results.json").read_text()
    figures = {
        *("eers", "det", "distributions", "causes"),
        "eer-against-f",
        "differences",
        "limbus",
        "centre",
        "limbus-gaps",
        "limbus-matrix",
        "layer-1-script-frac-5",
    }
    assert {file.stem for file in out.glob("figures/*")} == figures
    row = table(out / "tables/recognition.csv")[1]
    assert (row["Layer"], row["Failed"]) == (f"'{HOSTILE} †‡", "1")
    assert float(row["EER (%)"]) == pytest.approx(100 * results.rates(results.plan.systems[1])["eer"], abs=5e-4)
    assert float(table(out / "tables/differences.csv")[0]["95% high"]) > 0
    escaped = r"=\textless{}script\textgreater{}\$\textbackslash{}frac\{\$ \& 5\%\_\#眼"
    assert escaped in (out / "tables/accuracy.tex").read_text("utf-8")


def test_figures_come_in_every_format_and_eyes_only_when_asked(project, plan, tmp_path):
    results = run_study(project, replace(plan, layers=("poor",), experiments=("accuracy",)))
    page = Page(write_report([results], tmp_path, eye_images=True))
    assert any(link.startswith("data:image/jpeg") for link in page.links)
    for kind, start in (("pdf", b"%PDF"), ("png", b"\x89PNG"), ("svg", b"<?xml")):
        assert (tmp_path / f"figures/layer-1-poor.{kind}").read_bytes().startswith(start)
    assert table(tmp_path / "tables/outliers.csv")[0]["name"] == project.images[9].name


def test_a_report_replaces_only_its_own_unchanged_files(rates_only, tmp_path):
    out = tmp_path / "out"
    page = write_report([rates_only], out)
    page.unlink()
    (out / "tables/recognition.csv").write_text("mine")
    with pytest.raises(WouldOverwrite, match=r"recognition\.csv"):
        write_report([rates_only], out)
    assert not page.exists()
    assert (out / "tables/recognition.csv").read_text() == "mine"
    write_report([rates_only], out, overwrite=True)
    assert len(table(out / "tables/recognition.csv")) == 3


def test_files_of_older_numbers_do_not_linger(project, rates_only, tmp_path):
    write_report([rates_only], tmp_path)
    write_report([rates_only], tmp_path, formats=("csv",))
    assert (tmp_path / "tables/recognition.tex").exists()
    write_report([stored_results(project, replace(rates_only.plan, layers=("poor",)))], tmp_path, formats=("csv",))
    assert {file.name for file in tmp_path.glob("tables/*")} == {"recognition.csv", "operating-points.csv"}


def test_another_projects_report_is_not_replaced(project, rates_only, tmp_path):
    write_report([rates_only], tmp_path / "out")
    contents = replace(project.contents, id="other", embedded=False)
    with Project.create(tmp_path / "other.h5", contents) as other, pytest.raises(WouldOverwrite):
        write_report([stored_results(other, rates_only.plan)], tmp_path / "out")


def test_out_of_date_and_unfinished_results_say_so(project, rates_only, tmp_path):
    assert "Out of date" not in Page(write_report([rates_only], tmp_path)).text
    project.apply(Change(exclusions={0: True}))
    results = stored_results(project, replace(rates_only.plan, experiments=("recognition", "significance")))
    text = Page(write_report([results], tmp_path)).text
    assert "Out of date" in text
    assert "Unfinished" in text
    assert {row["Marked"] for row in table(tmp_path / "tables/recognition.csv")} == {"out of date"}


def test_the_printed_command_makes_the_same_report_on_two_projects(path, original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my copy.h5").write_bytes(original.read_bytes())
    options = ["--layer", "rough,poor", "--experiment", "centre", "--centres", "-0.1:0:0.1", "--shifts", 3, *QUICK]
    first = json.loads(command(path, "my copy.h5", "--out", ".", "--format", "csv", "--json", *options).stdout)
    assert [len(one["points"]) for one in first["projects"]] == [4, 4]
    assert [row["Project"] for row in table(tmp_path / "tables/recognition.csv")] == ["eyes"] * 2 + ["my copy"] * 2
    words = shlex.split(re.search("iris-studio study (.*)", Page(tmp_path / "report.html").text)[1])
    path.write_bytes(original.read_bytes())
    assert json.loads(command(*words, "--json").stdout)["projects"] == first["projects"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--scales", "1:2"], "--scales takes"),
        (["--format", "docx"], "no report format"),
        (["--feature", "ko", "--shifts", "3"], "no setting for shifts"),
        (["--compare", "truth:lg"], "comes in twos"),
        (["--plan", "report.html"], r"report\.html"),
        (["--out", "."], "exists"),
        (["--out", "report.html/inside"], "is a file"),
        (["--scheduler", ""], "not a scheduler's address"),
    ],
)
def test_the_command_refuses_before_it_measures(path, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(StudioError, match=message):
        command(path, "--out", "out", *QUICK, *options)
    with Project.open(path) as project:
        assert not project.contents.results


def test_latex_sets_no_worse_value_in_bold():
    marked = ResultTable("rates", "Rates", ["Layer", "EER"], 1, "")
    marked.add(["poor", "9.0"], marked=[1])
    assert rb"poor & 9.0\rlap{$^*$}" in as_latex(marked) and b"textbf" not in as_latex(marked)


def test_copies_from_the_ground_truth_are_told(project, plan, tmp_path):
    entries = {image: project.entry("truth", image) for image in range(5)}
    origins = {image: by_copying(project.contents, "truth", image) for image in entries}
    project.apply(change := project.edit_of("poor", entries, "take", origins))
    results = run_study(project, replace(plan, layers=(change.layer,), experiments=("accuracy",)))
    assert "5 copied from the ground truth" in Page(write_report([results], tmp_path, formats=("csv",))).text
    (row,) = table(tmp_path / "tables/accuracy.csv")
    assert (row["Layer"], row["Copied"], row["Images"], row["Of"]) == (f"{change.layer} ‡", "5", "36", "36")
