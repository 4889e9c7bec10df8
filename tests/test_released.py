"""A program that follows the manual of version 1.0.0 keeps working."""

import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import iris_studio

TEXT = Path(__file__).with_name("released-examples.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"## (.*?)\n\n```python\n(.*?)```", TEXT, re.DOTALL))


def test_every_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("practice.h5", "casia.h5"):
        iris_studio.create_demo(name, eyes=4, captures=2).close()
    image = iris_studio.Project.open("casia.h5", write=False).pixels(0)
    left = {name: {"image": image} for name in EXAMPLES}
    for name, example in EXAMPLES.items():
        exec(example, left[name])
    printed = capsys.readouterr().out
    assert float(printed.split()[0]) > 0.9
    assert "G001/L/G001L01.png 1" in printed
    assert Path("report/report.html").is_file()
    assert isinstance(left["segmenters 2"]["segment"](image), iris_studio.Segmentation)
    feature = left["features 1"]["GreyBlocks"]()
    template = feature.encode(iris_studio.unwrap(image, iris_studio.segment_image(image)))
    assert feature.compare(template, np.array([template]), shifts=0, masks=False).tolist() == [0]


@pytest.mark.parametrize(
    ("module", "names"),
    [
        *sorted(set(re.findall(r"from (iris_studio\S+) import (.*)", TEXT))),
        ("iris_studio.recognition.bit_code", "BitCode"),
        ("iris_studio.geometry.mask_fit", "fit_mask"),
    ],
)
def test_each_import_path_is_the_real_home_of_its_names(module, names):
    assert {getattr(import_module(module), name).__module__ for name in names.split(", ")} == {module}
