"""The main job through the commands, in new processes. It also runs on the lowest versions: `run.py test-lowest`."""

import json
import subprocess
import sys


def test_from_images_and_masks_to_a_report(tmp_path, image_folder, small_path):
    def run(*arguments, fails=False):
        command = [sys.executable, "-m", "iris_studio", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert bool(done.returncode) == fails and "Traceback" not in done.stderr, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout + done.stderr

    assert "verify" in run("--help")
    assert "--layer" in run("verify", "--help")
    assert "--layer" in run("accuracy", "p.h5", fails=True)
    run("new", "p.h5", image_folder)
    run("segment", "p.h5")
    run("export", small_path, "masks", "--layer", "truth", "--format", "masks")
    run("export", small_path, "rough.csv", "--layer", "rough", "--format", "csv")
    run("import", "p.h5", "masks", "--layer", "truth", "--ground-truth")
    run("import", "p.h5", "rough.csv", "--layer", "rough")
    assert run("accuracy", "p.h5", "--layer", "auto", "--truth", "truth", "--json")["f"] > 0.9
    verified = run("verify", "p.h5", "--layer", "rough", "--json")
    assert (verified["genuine"], verified["imposter"], verified["failed"]) == (18, 135, 1)
    run("study", "p.h5", "--out", "report", "--feature", "lg", "--experiment", "accuracy,recognition,significance")
    assert "rough" in (tmp_path / "report/report.html").read_text(encoding="utf-8")
