"""The tables of segmentation accuracy."""

from __future__ import annotations

from iris_studio.evaluation.distances import DISTANCE_TITLES
from iris_studio.evaluation.significance import order_breaks
from iris_studio.study.results import StudyResults
from iris_studio.study.tables.table import (
    BASIS,
    ON_COMMON_IMAGES,
    ResultTable,
    basis,
    fixed,
    layer_label,
    percent,
    ranked_layers,
)


def accuracy(results: StudyResults) -> ResultTable:
    table = ResultTable(
        "accuracy",
        "Segmentation accuracy",
        ["Layer", "F (%)", "E1 (%)", "E2 (%)", "IoU (%)", *BASIS, "Failed", "Copied"],
        1,
        "Against the ground truth, sorted by F. A marked error is higher than that of a layer with a lower F. "
        f"A failed image counts with F = 0. {ON_COMMON_IMAGES} "
        "Copied are those whose boundaries came from the ground truth, or went into it, which raises F.",
    )
    found = {layer: value for layer, value in ranked_layers(results).items() if value}
    f, *errors = ([value["mean"][name] for value in found.values()] for name in ("f", "e1", "e2"))
    breaks = [order_breaks(f, error, lower_is_better=True) for error in errors]
    for row, (layer, value) in enumerate(found.items()):
        means = (percent(value["mean"].get(name)) for name in ("f", "e1", "e2", "iou"))
        cells = [layer_label(results, layer), *means, *basis(results, value), value["failed"], value["copied"]]
        table.add(cells, value["stale"], [2 + index for index, broken in enumerate(breaks) if broken[row]])
    return table


def deviations(results: StudyResults) -> ResultTable:
    table = ResultTable(
        "deviations",
        "Recall, precision and F, with their deviations",
        [
            *("Layer", "Recall (%)", "SD", "Precision (%)", "SD", "F (%)", "SD"),
            *("Low outliers", "High outliers", "Outlying eyes", *BASIS, "Failed"),
        ],
        1,
        "Mean and standard deviation over the images. An outlier's F lies more than three deviations from the mean.",
    )
    for layer, value in ranked_layers(results).items():
        if value and layer != results.plan.truth:
            measures = "recall", "precision", "f"
            spreads = (percent(value[kind][name]) for name in measures for kind in ("mean", "deviation"))
            counts = (len(value["outliers"][name]) for name in ("low", "high", "eyes"))
            table.add(
                [layer_label(results, layer), *spreads, *counts, *basis(results, value), value["failed"]],
                value["stale"],
            )
    return table


def distances(results: StudyResults) -> ResultTable:
    table = ResultTable(
        "distances",
        "Distances from the ground truth, in pixels",
        ["Layer", "Statistic", *DISTANCE_TITLES.values(), *BASIS, "Failed"],
        2,
        "Over the images. A failed image counts with the length of its diagonal, which a median hardly feels.",
    )
    for layer, value in ranked_layers(results).items():
        if value and layer != results.plan.truth:
            for statistic, found in value.get("distances", {}).items():
                cells = [layer_label(results, layer), statistic, *(fixed(found[name], 2) for name in DISTANCE_TITLES)]
                table.add([*cells, *basis(results, value), value["failed"]], value["stale"])
    return table
