"""Runs Iris Studio from a checkout, in an environment of its own that is made on first use.

python3 run.py [ARGUMENTS]    the same as `iris-studio [ARGUMENTS]`
python3 run.py with-learning  installs what learning from corrections needs, once; further arguments go to pip
python3 run.py test           the linters and the tests; further arguments go to pytest, and skip the linters
python3 run.py test-lowest    the main job, on the lowest version of each library that pyproject.toml allows
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

TOP = Path(__file__).resolve().parent
ENVIRONMENT = TOP / ".venv"
NO_WHEELS = """The installation failed; pip's message is above. If it found no version of a library, that library has no
ready-made build for Python {} on {} {}. Nothing is compiled here, as that needs tools that few have.
docs/install.md lists the Pythons that work on each system. Install one, delete {}, and run this file with it."""


def program(name: str, environment: Path = ENVIRONMENT) -> str:
    return str(environment / ("Scripts" if os.name == "nt" else "bin") / name)


def has_pip(environment: Path) -> bool:
    python = shutil.which("python", path=program("", environment))
    return bool(python) and subprocess.run([python, "-m", "pip", "--version"], capture_output=True).returncode == 0


def prepare(extras: str, *more: str, environment: Path = ENVIRONMENT) -> None:
    """Install the project, unless this pyproject.toml has been installed with these extras already."""
    stamp = environment / f"installed{extras}"
    wanted = hashlib.sha256(bytes(TOP) + (TOP / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    print(f"Installing into {environment}. This takes a minute or two, once.", file=sys.stderr)
    try:
        # A Python that is running cannot be replaced: this one, or that of an open window.
        if not has_pip(environment):
            venv.create(environment, with_pip=True)
    except subprocess.CalledProcessError:
        sys.exit("This Python cannot make environments. On Debian or Ubuntu: sudo apt install python3-venv")
    install = ["-m", "pip", "install", "--quiet", "--only-binary", ":all:", "--editable", f".{extras}", *more]
    if subprocess.call([program("python", environment), *install], cwd=TOP, stdout=sys.stderr):
        sys.exit(NO_WHEELS.format(platform.python_version(), platform.system(), platform.machine(), environment))
    stamp.write_text(wanted)


def test(arguments: list[str]) -> int:
    prepare("[test]")
    pytest = [program("python"), "-m", "pytest", "-q", *(arguments or ["-n", "auto", "--dist", "worksteal"])]
    if subprocess.call([program("python"), "-c", "import PySide6.QtWidgets"], stderr=subprocess.DEVNULL):
        print("Qt's system libraries are missing, so the window's tests are left out. `run.py` alone lists them.")
        pytest += ["-p", "no:pytest-qt", "--ignore", "tests/gui"]
    linters = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]
    checks = [] if arguments else [[program(name), *options] for name, *options in linters]
    return max([subprocess.call(command, cwd=TOP) for command in (*checks, pytest)], key=abs)


def test_lowest() -> int:
    import tomllib

    ranges = tomllib.loads((TOP / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    environment = TOP / ".venv-lowest"
    prepare(
        "",
        "pytest",
        "pytest-qt",
        "hypothesis",
        *(each.partition(",")[0].replace(">=", "==") for each in ranges),
        environment=environment,
    )
    # Two versions of Numba would overwrite each other's compiled kernels.
    apart = os.environ | {"NUMBA_CACHE_DIR": str(environment / "kernels")}
    job = [
        "tests/test_main_job.py",
        "tests/project/test_format_1.py",
        "tests/formats/test_importing.py",
        "tests/gui/test_editor.py::test_everything_follows_during_a_drag_and_the_edit_is_kept",
    ]
    return subprocess.call([program("python", environment), "-m", "pytest", "-q", *job], cwd=TOP, env=apart)


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Iris Studio needs Python 3.11 or later.")
    if sys.argv[1:2] == ["test"]:
        return test(sys.argv[2:])
    if sys.argv[1:] == ["test-lowest"]:
        return test_lowest()
    if sys.argv[1:2] == ["with-learning"]:
        prepare("[learn]", *sys.argv[2:])
        return 0
    prepare("")
    command = [program("iris-studio"), *sys.argv[1:]]
    if os.name == "posix":
        os.execv(command[0], command)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main())
