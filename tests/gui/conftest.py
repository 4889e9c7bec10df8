import gc

import pytest

from tests.gui.driver import Driver


@pytest.fixture(scope="session", autouse=True)
def imports_set_aside():
    """Each test ends in a full collection, which need not walk the libraries' objects again."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def launch(qtbot, tmp_path_factory, monkeypatch):
    """Opens windows with settings of their own. pytest-qt fails the test on any exception in the event loop."""
    monkeypatch.setenv("IRIS_STUDIO_HOME", str(tmp_path_factory.mktemp("home")))
    drivers = []
    gc.disable()  # As in the program, only the window's thread may collect Qt objects.
    yield lambda path=None: drivers.append(Driver(path)) or drivers[-1]
    for driver in drivers:
        driver.close()
    drivers.clear()
    gc.collect()
    gc.enable()


@pytest.fixture
def app(launch, small_path):
    """The small project under the paper's protocol, on its badly cut first image."""
    driver = launch(small_path)
    driver.set_feature("lg")
    driver.viewer.show(0)
    driver.canvas.setFocus()
    return driver
