"""The two networks that come with the program."""

from functools import cache
from typing import Literal

from iris_studio.base.resources import resource
from iris_studio.segmenters.networks import Network


@cache
def shipped_network(name: Literal["finder", "outliner"]) -> Network:
    return Network(resource(f"auto_{name}.onnx").read_bytes())
