"""Runs Iris Studio from a checkout, in an environment of its own that is made on first use.

python3 run.py [ARGUMENTS]    the same as `iris-studio [ARGUMENTS]`
python3 run.py test           the linters and the tests; further arguments go to pytest, and skip the linters
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

TOP = Path(__file__).resolve().parent
ENVIRONMENT = TOP / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"


def prepare(extras: str) -> None:
    """Install the project, unless this pyproject.toml has been installed with these extras already."""
    stamp = ENVIRONMENT / f"installed{extras}"
    wanted = hashlib.sha256(bytes(TOP) + (TOP / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. This takes a minute or two, once.", file=sys.stderr)
    try:
        venv.create(ENVIRONMENT, with_pip=True)
    except subprocess.CalledProcessError:
        sys.exit("This Python cannot make environments. On Debian or Ubuntu: sudo apt install python3-venv")
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    if subprocess.call(install, cwd=TOP, stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_text(wanted)


def test(arguments: list[str]) -> int:
    prepare("[test]")
    pytest = [PYTHON, "-m", "pytest", "-q", *(arguments or ["-n", "auto", "--dist", "worksteal"])]
    if subprocess.call([PYTHON, "-c", "import PySide6.QtWidgets"], stderr=subprocess.DEVNULL):
        print("Qt's system libraries are missing, so the window's tests are left out. `run.py` alone lists them.")
        pytest += ["-p", "no:pytest-qt", "--ignore", "tests/gui"]
    linters = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]
    checks = [] if arguments else [[PROGRAMS / name, *options] for name, *options in linters]
    return max([subprocess.call(command, cwd=TOP) for command in (*checks, pytest)], key=abs)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Iris Studio needs Python 3.11 or later.")
    if sys.argv[1:2] == ["test"]:
        return test(sys.argv[2:])
    prepare("")
    command = [str(PROGRAMS / "iris-studio"), *sys.argv[1:]]
    if os.name == "posix":
        os.execv(command[0], command)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main())
