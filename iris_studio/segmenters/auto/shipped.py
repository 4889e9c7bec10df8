"""The two networks that come with the program."""

from functools import cache
from typing import Literal

from iris_studio.base.networks import Network
from iris_studio.base.resources import resource


@cache
def shipped_network(name: Literal["finder", "outliner"]) -> Network:
    return Network(resource(f"auto_{name}.onnx").read_bytes())
