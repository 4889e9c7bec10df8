"""What a study costs, and how often its intervals hold the truth.

python -m benchmarks.study speed PROJECT LAYER
python -m benchmarks.study coverage [--far 0.001]
"""

import argparse
import time
from collections.abc import Callable, Iterable
from dataclasses import replace

import cv2

from iris_studio.analysis.verification import Scenario, score
from iris_studio.geometry.distortions import Distortion
from iris_studio.project.project import Project
from iris_studio.study.plan import StudyPlan
from iris_studio.study.run import run_study
from tests.evaluation.population import Population, performance

SCALES = (0.7, 0.9, 1.3)
SWEEP_POINTS = 31 * 3 * 2
"""Figures 5 to 7 for three layers and two features."""
POPULATIONS = {
    "plain": Population(),
    "equal systems": Population(eers=(0.02, 0.02)),
    "few errors": Population(eers=(0.001, 0.004)),
    "many errors": Population(eers=(0.08, 0.15)),
    "weakly correlated": Population(eers=(0.01, 0.05), shared=0.1),
    "strongly correlated": Population(eers=(0.03, 0.05), shared=0.98),
    "one eye, 2 captures": Population(eyes=1, captures=2, eers=(0.02, 0.08)),
    "one eye, 10 captures": Population(eyes=1, captures=10, eers=(0.005, 0.03)),
    "bad subjects": Population(eers=(0.004, 0.008), bad_subjects=(0.02, 0.04)),
    "bad for one system": Population(eers=(0.004, 0.004), bad_subjects=(0, 0.04)),
    "failed images": Population(eers=(0.01, 0.01), failures=(0.002, 0.02)),
}


def once(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(path: str, layer: str) -> None:
    """CPU seconds of a sweep's point against those of the window's whole-set what-if. The project is not changed."""
    cv2.setNumThreads(0)
    plan = StudyPlan((layer,), experiments=("limbus",), scales=SCALES)
    with Project.open(path, write=False) as project:
        project.revise(lambda contents: replace(contents, results={}))
        # Reads the images and loads the kernels.
        run_study(project, replace(plan, scales=(1.1,)))
        matchers = [plan.matcher(feature) for feature in plan.features]
        scenarios = [Scenario(layer, matcher, Distortion(limbus=scale)) for matcher in matchers for scale in SCALES]
        what_if = once(lambda: [score(project, scenario).gallery.tally() for scenario in scenarios]) / len(scenarios)
        point = once(lambda: run_study(project, plan)) / len(scenarios)
    print(f"what-if {what_if:.2f} s, sweep point {point:.2f} s: {point / what_if:.2f}×")
    print(f"{SWEEP_POINTS} points: {SWEEP_POINTS * point / 60:.1f} minutes of CPU")


def coverage(databases: int, subjects: list[int], far: float | None) -> None:
    """A Markdown table, in percent. Power is how often the difference's interval leaves out 0."""
    print(f"{databases} databases a row. Coverage and median width: first rate / second rate / difference.\n")
    print("| Population | True rates | Subjects | Coverage | Width | Power |\n|---|---|---|---|---|---|")
    for name, population in POPULATIONS.items():
        for count in subjects:
            found = performance(population, count, databases, far=far)
            figures = map(percentages, (found.coverage, found.width, [found.power]))
            print(
                f"| {name}", percentages(population.true_rates(far)), count, *figures, sep=" | ", end=" |\n", flush=True
            )


def percentages(shares: Iterable[float]) -> str:
    return " / ".join(f"{100 * share:.1f}" for share in shares)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    timing = commands.add_parser("speed")
    timing.add_argument("path")
    timing.add_argument("layer")
    timing.set_defaults(run=speed)
    covering = commands.add_parser("coverage")
    covering.add_argument("--databases", type=int, default=500)
    covering.add_argument("--subjects", type=int, nargs="+", default=[10, 20, 50, 120])
    covering.add_argument("--far", type=float, help="for the FRR at this FAR, and not the EER")
    covering.set_defaults(run=coverage)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)
