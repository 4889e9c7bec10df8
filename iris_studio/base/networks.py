"""Runs ONNX networks on OpenCV."""

from queue import Empty, SimpleQueue

import cv2
import numpy as np


class Network:
    """The contents of an ONNX file, ready to run. Any number of threads may share one, and it can be pickled."""

    def __init__(self, onnx: bytes, input_type: type = np.float32) -> None:
        self.onnx, self._input_type = onnx, input_type
        # An OpenCV net holds its input and its buffers, so each call borrows one that is idle.
        self._idle: SimpleQueue[cv2.dnn.Net] = SimpleQueue()

    def __reduce__(self) -> tuple[type, tuple[bytes, type]]:
        return Network, (self.onnx, self._input_type)

    def __call__(self, sample: np.ndarray) -> np.ndarray:
        """The first output for one input. Neither has a batch axis. Raises cv2.error if the network cannot run."""
        try:
            net = self._idle.get_nowait()
        except Empty:
            net = cv2.dnn.readNetFromONNX(np.frombuffer(self.onnx, np.uint8))
        net.setInput(np.ascontiguousarray(sample[None], self._input_type))
        output = net.forward(net.getUnconnectedOutLayersNames()[:1])[0]
        output = np.array(output[0] if len(output) == 1 else output)
        self._idle.put(net)
        return output


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """Probabilities from logits, without overflow."""
    return 0.5 + 0.5 * np.tanh(logits / 2)
