"""A study's tables as text, for the window and for every format of the report."""

from iris_studio.study.results import StudyResults
from iris_studio.study.tables import accuracy, causes, comparisons, rates
from iris_studio.study.tables.table import ResultTable

_MAKERS = (
    *(accuracy.accuracy, accuracy.distances),
    *(rates.recognition, rates.operating_points, rates.correlations, rates.groups, rates.group_operating_points),
    *(comparisons.differences, comparisons.tests, comparisons.tolerance),
    *(causes.causes, causes.culprits, accuracy.deviations),
)


def tables(results: StudyResults) -> list[ResultTable]:
    """The tables that have a row so far."""
    return [table for make in _MAKERS if (table := make(results)).rows]
