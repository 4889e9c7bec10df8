"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import iris_studio

TOP = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (TOP / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_tutorial_and_the_examples_on_its_project_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks("tutorial.md", "sh")).splitlines():
        done = subprocess.run(
            [sys.executable, "-m", "iris_studio", *shlex.split(line)[1:]], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
    assert "mine" in Path("report/report.html").read_text(encoding="utf-8")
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


def test_links_lead_somewhere():
    for page in (TOP / "README.md", *TOP.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_examples_of_the_study_and_of_auto_run(small_path, monkeypatch):
    monkeypatch.chdir(small_path.parent)
    small_path.rename("casia.h5")
    with iris_studio.Project.open("casia.h5") as project:
        iris_studio.rename_layer(project, "rough", "auto")
        project.apply(project.edit_of("auto", {0: project.entry("truth", 0)}, "Mend"))
    exec("".join(blocks("study.md", "python")), {})
    assert Path("report/figures/limbus.pdf").is_file()
    segmenting, generating = blocks("auto.md", "python")
    names = {}
    exec(generating, names)
    names["image"] = iris_studio.Project.open("casia.h5", write=False).pixels(0)
    exec(segmenting, names)
    assert names["segment"](names["capture"].image).limbus.radius == pytest.approx(110, rel=0.15)
