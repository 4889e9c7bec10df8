import re
import shlex
from pathlib import Path

from click.testing import CliRunner

from iris_studio.cli import app

PAGE = Path(__file__).parents[2] / "docs/evaluating.md"


def test_the_whole_evaluation_runs_as_it_is_written(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    printed = []
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL):
        if language == "python":
            exec(block, {})
        for line in block.splitlines() if language == "sh" else ():
            result = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
            assert result.exit_code == 0, result.output
            printed.append(result.stdout)
    assert re.search(r"^south +[\d.]+% +[\d.]+ to [\d.]+%", printed[3], re.MULTILINE)
    assert Path("report/figures/det.pdf").is_file() and Path("report/figures/cmc.pdf").is_file()
    assert float(capsys.readouterr().out.split()[0]) < 0.4
