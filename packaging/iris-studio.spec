# The PyInstaller recipe. Run it through build.py, which makes the icon and gathers the licences first.
import sys
from importlib.metadata import version
from pathlib import Path

TOP = Path(SPECPATH).parent
STAGED = TOP / "build" / "staged"
# The registries import their methods by name, which the analysis cannot see.
MODULES = [".".join(file.relative_to(TOP).with_suffix("").parts) for file in (TOP / "iris_studio").rglob("[!_]*.py")]
PACKAGES = [".".join(file.parent.relative_to(TOP).parts) for file in (TOP / "iris_studio").rglob("__init__.py")]
BACKENDS = [f"matplotlib.backends.backend_{name}" for name in ("agg", "pdf", "svg")]

analysis = Analysis(
    [str(TOP / "iris_studio" / "__main__.py")],
    pathex=[str(TOP)],
    hiddenimports=[*MODULES, *PACKAGES, *BACKENDS, "PySide6.QtSvg"],
    datas=[
        (str(TOP / "resources"), "iris_studio_resources"),
        (str(STAGED / "licences"), "licences"),
        (str(STAGED / "metadata"), "."),
    ],
    excludes=["tkinter", "pytest", "mypy", "IPython", "sklearn", "dask", "distributed", "readline", "torch"],
    hooksconfig={"matplotlib": {"backends": ["Agg", "pdf", "svg"]}},
    # Numba keys its cache of compiled kernels on their source files, so those must exist.
    module_collection_mode={"iris_studio": "py"},
)
archive = PYZ(analysis.pure)


def program(name, console):
    icon = None if sys.platform == "linux" else str(STAGED / "iris-studio.png")
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon, upx=False)


# On Windows and macOS a program either has a console or does not, so the window gets one of its own.
programs = [program("iris-studio", True)]
if sys.platform != "linux":
    programs.append(program("Iris Studio", False))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="iris-studio", upx=False)

if sys.platform == "darwin":
    document = {"CFBundleTypeName": "Iris Studio project", "CFBundleTypeRole": "Editor", "CFBundleTypeExtensions": ["iris"]}
    BUNDLE(
        folder,
        name="Iris Studio.app",
        icon=str(STAGED / "iris-studio.png"),
        version=version("iris-studio"),
        info_plist={"CFBundleExecutable": "Iris Studio", "CFBundleDocumentTypes": [document], "NSHighResolutionCapable": True},
    )
