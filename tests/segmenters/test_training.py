"""The script that makes the shipped networks."""

import numpy as np
import pytest

from iris_studio.base.networks import Network

pytest.importorskip("torch", reason="needs the extra `learn`")

from training import train


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", train.RECIPES)
def test_a_run_goes_on_from_its_checkpoint_and_writes_a_network(name, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "POOL", 40)
    recipe, out, checkpoint = train.RECIPES[name]._replace(batch=4), tmp_path / "out.onnx", tmp_path / "run.npz"
    for steps in (2, 5):
        train.train(recipe._replace(steps=steps), 0, out, checkpoint, bfloat16=False)
    with np.load(checkpoint) as saved:
        assert saved["step"] == saved["blocks.0.1.num_batches_tracked"] == 5
    maps = Network(out.read_bytes())(np.ones((4, 64, 96)))
    assert maps.shape == (recipe.maps, 16, 24)
    assert np.isfinite(maps).all()
