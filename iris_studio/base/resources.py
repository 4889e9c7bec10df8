"""Finds the files under `resources/`."""

from pathlib import Path


def resource(name: str) -> Path:
    """The path of a resource, in a checkout, a wheel or a frozen build."""
    top = Path(__file__).parents[2]
    in_checkout = (top / "pyproject.toml").is_file()
    return top / ("resources" if in_checkout else "iris_studio_resources") / name
