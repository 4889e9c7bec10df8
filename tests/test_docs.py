"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import iris_studio
from iris_studio.cli import app
from iris_studio.gui.widgets.glossary import GLOSSARY

TOP = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (TOP / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_tutorial_and_the_examples_on_its_project_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("docs").mkdir()
    shutil.copy(TOP / "docs/practice.csv", "docs")
    printed = ""
    for line in "".join(blocks("tutorial.md", "sh")).splitlines():
        done = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        printed += done.stdout
    before, after = map(float, re.findall(r"^EER +([\d.]+)%", printed, re.MULTILINE))
    assert before > 2 and after < 1
    assert re.search(r"G005L0[24].png +boundaries", printed)
    exec(blocks("diagnosis.md", "python")[0], {})
    assert "The EER falls" in capsys.readouterr().out
    exec(blocks("project-file.md", "python")[0], {})
    assert capsys.readouterr().out.startswith("G001/L/G001L01.png 1")


def test_the_api_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for block in blocks("api.md", "python"):
        exec(block, {})
    lines = capsys.readouterr().out.splitlines()
    assert float(lines[0]) > 0.9
    assert float(lines[-2]) < 0.4
    page = (TOP / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name in iris_studio.__all__ if f"`{name}" not in page or not getattr(iris_studio, name)] == []


def test_the_examples_of_the_measures_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    iris_studio.create_demo("demo.h5", eyes=4, captures=2).close()
    exec("".join(blocks("measures.md", "python")), {})
    assert float(capsys.readouterr().out.split()[0]) > 0.85


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in (*TOP.glob("*.md"), *TOP.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"


def test_the_glossary_says_what_the_window_says():
    page = (TOP / "docs/glossary.md").read_text(encoding="utf-8").replace(" ★", "")
    assert [word for word, meaning in GLOSSARY.items() if f"| {word} | {meaning}" not in page] == []


def test_the_examples_of_the_study_and_of_auto_run(small_path, monkeypatch):
    monkeypatch.chdir(small_path.parent)
    small_path.rename("casia.h5")
    exec("".join(blocks("study.md", "python")), {})
    assert Path("report/figures/limbus.pdf").is_file()
    segmenting, generating = blocks("auto.md", "python")
    names = {}
    exec(generating, names)
    names["image"] = iris_studio.Project.open("casia.h5", write=False).pixels(0)
    exec(segmenting, names)
    assert names["segment"](names["capture"].image).limbus.radius == pytest.approx(110, rel=0.15)
