"""Builds the stand-alone app into dist/. It needs the project installed with its `package` extra."""

import shutil
import sys
from importlib.metadata import Distribution, distribution
from pathlib import Path

import PyInstaller.__main__
from packaging.requirements import Requirement
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

HERE = Path(__file__).resolve().parent
TOP = HERE.parent
STAGED, DIST = TOP / "build" / "staged", TOP / "dist" / "iris-studio"
ICON = TOP / "resources" / "icons" / "iris-studio.svg"
EXTRAS = {"linux": ["install-desktop.sh", "iris-studio.desktop", "iris-studio.xml"], "win32": ["associate.cmd"]}


def bundled(name: str, found: dict[str, Distribution]) -> dict[str, Distribution]:
    """A package and all that it needs at run time."""
    package = distribution(name)
    if found.setdefault(package.name, package) is package:
        for needed in map(Requirement, package.requires or []):
            if needed.marker is None or needed.marker.evaluate({"extra": ""}):
                bundled(needed.name, found)
    return found


def stage() -> None:
    shutil.rmtree(STAGED, ignore_errors=True)
    shutil.copytree(HERE / "licences", STAGED / "licences")
    for package in bundled("iris-studio", {}).values():
        # Reports name the versions of their libraries.
        about = STAGED / "metadata" / f"{package.name.replace('-', '_')}-{package.version}.dist-info" / "METADATA"
        about.parent.mkdir(parents=True)
        about.write_text(f"Metadata-Version: 2.1\nName: {package.name}\nVersion: {package.version}\n")
        for file in package.files or []:
            if file.name.upper().startswith(("LICEN", "COPYING", "NOTICE")) or "licenses" in file.parts[:2]:
                target = STAGED / "licences" / package.name / "-".join(file.parts[1:])
                target.parent.mkdir(exist_ok=True)
                shutil.copy(file.locate(), target)
    icon = QImage(512, 512, QImage.Format.Format_ARGB32)
    icon.fill(0)
    with QPainter(icon) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    icon.save(str(STAGED / "iris-studio.png"))


def main() -> None:
    stage()
    places = ["--distpath", str(DIST.parent), "--workpath", str(STAGED.parent)]
    PyInstaller.__main__.run([str(HERE / "iris-studio.spec"), "--noconfirm", "--log-level", "WARN", *places])
    for file in (TOP / "LICENSE", TOP / "NOTICES.md", ICON, *(HERE / name for name in EXTRAS.get(sys.platform, []))):
        shutil.copy(file, DIST)
    print(f"Built {DIST}")


if __name__ == "__main__":
    main()
