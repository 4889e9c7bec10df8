"""Runs ONNX networks on OpenCV."""

from collections.abc import Callable
from functools import lru_cache
from queue import Empty, SimpleQueue

import cv2
import numpy as np

_SHAPES_KEPT = 16


class Network:
    """The contents of an ONNX file, ready to run. Any number of threads may share one, and it can be pickled."""

    def __init__(self, onnx: bytes, input_type: type = np.float32) -> None:
        self.onnx, self._input_type = onnx, input_type
        # An OpenCV net holds its buffers, so each call borrows an idle one. In 5.0 it also keeps its first shape.
        self._idle_for: Callable[[tuple[int, ...]], SimpleQueue[cv2.dnn.Net]]
        self._idle_for = lru_cache(_SHAPES_KEPT)(lambda shape: SimpleQueue())

    def __reduce__(self) -> tuple[type, tuple[bytes, type]]:
        return Network, (self.onnx, self._input_type)

    def __call__(self, sample: np.ndarray) -> np.ndarray:
        """The first output for one input. Neither has a batch axis. Raises cv2.error if the network cannot run."""
        idle = self._idle_for(sample.shape)
        try:
            net = idle.get_nowait()
        except Empty:
            net = cv2.dnn.readNetFromONNX(np.frombuffer(self.onnx, np.uint8))
        net.setInput(np.ascontiguousarray(sample[None], self._input_type))
        output = net.forward(net.getUnconnectedOutLayersNames()[:1])[0]
        output = np.array(output[0] if len(output) == 1 else output)
        idle.put(net)
        return output


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """Probabilities from logits, without overflow."""
    return 0.5 + 0.5 * np.tanh(logits / 2)
