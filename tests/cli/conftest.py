import json
import sys

import pytest

from iris_studio.cli import main


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["iris-studio", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert bool(stop.value.code) == fails, err
        return json.loads(out) if "--json" in arguments and not fails else out + err

    return run
