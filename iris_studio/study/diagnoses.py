"""What is kept of a system's diagnosis."""

from typing import Any

from iris_studio.base.parallel import Progress
from iris_studio.project.project import Project
from iris_studio.review.diagnosis import Errors, diagnose
from iris_studio.study.plan import StudyPlan, System

ERRORS = {"false_rejects": "Rejects", "false_accepts": "Accepts"}
_MOST_IMAGES = 10


def diagnosis_figures(project: Project, plan: StudyPlan, system: System, progress: Progress) -> dict[str, Any]:
    """Under each key of ERRORS: the `count`, the `causes`, the worst `images` and the finding as a `sentence`."""
    found = diagnose(
        project,
        plan.reference if system.outside else system.layer,
        matcher=None if system.outside else plan.matcher(system.feature),
        scores=system.feature if system.outside else None,
        pairing=plan.pairing,
        truth=plan.truth,
        progress=progress,
    )

    def kept(errors: Errors) -> dict[str, Any]:
        images = [
            {
                "image": project.images[one.image].name,
                "errors": one.errors,
                "cause": one.cause,
                "evidence": one.evidence,
            }
            for one in errors.images[:_MOST_IMAGES]
        ]
        return {"count": errors.count, "causes": errors.causes, "images": images, "sentence": errors.sentence}

    about = {"images": found.coverage.images, "far": found.far, "basis": found.basis}
    return {name: kept(getattr(found, name)) for name in ERRORS} | about
