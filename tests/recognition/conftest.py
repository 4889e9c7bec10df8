from functools import cache

import pytest

from iris_studio.recognition.rubber_sheet import unwrap
from iris_studio.synthetic.eyes import generate_capture


@pytest.fixture(scope="session")
def texture_of():
    """The texture of a generated capture, upright unless a rotation is given."""

    @cache
    def texture(eye, number, rotation=0.0):
        capture = generate_capture(0, eye, number, rotation=rotation)
        return unwrap(capture.image, capture.truth)

    return texture
