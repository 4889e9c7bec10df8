"""The tables of what causes the errors."""

from iris_studio.review.diagnosis import CAUSES
from iris_studio.study.diagnoses import ERRORS
from iris_studio.study.results import StudyResults, Value
from iris_studio.study.tables.table import BASIS, ResultTable, basis, system_label

_MOST_IMAGES = 5


def diagnoses(results: StudyResults) -> list[tuple[str, Value]]:
    """Each system's label with its diagnosis, where there were pairs to diagnose."""
    found = ((system, results.diagnosis(system)) for system in results.plan.diagnosed_systems)
    return [(system_label(results, system), value) for system, value in found if value and "far" in value]


def causes(results: StudyResults) -> ResultTable:
    table = ResultTable(
        "causes",
        "Errors by cause",
        ["Errors", "System", "All", *CAUSES.values(), *BASIS],
        2,
        "False rejects at the EER's threshold, and false accepts at the FAR that is named. "
        "Each system is diagnosed on all the images that it covers.",
    )
    for name, title in ERRORS.items():
        for label, value in diagnoses(results):
            errors = title + f", {100 * value['far']:g}%" * (name == "false_accepts")
            counts = (value[name]["causes"].get(cause, 0) for cause in CAUSES)
            table.add([errors, label, value[name]["count"], *counts, *basis(results, value)], value["stale"])
    return table


def culprits(results: StudyResults) -> ResultTable:
    table = ResultTable(
        "culprits",
        "The images behind the most false rejects",
        ["System", "Image", "Cause", "Evidence", "False rejects"],
        4,
        "Each false reject is put down to one of its two images.",
    )
    for label, value in diagnoses(results):
        for one in value["false_rejects"]["images"][:_MOST_IMAGES]:
            table.add([label, one["image"], CAUSES[one["cause"]], one["evidence"], one["errors"]], value["stale"])
    return table
