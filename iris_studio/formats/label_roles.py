"""What the labels of shapes, classes and folders of masks stand for."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from iris_studio.base.errors import StudioError

LABEL_ROLES = {
    "pupil": "Pupil",
    "limbus": "Limbus, or the whole iris",
    "upper_lid": "Upper lid",
    "lower_lid": "Lower lid",
    "lid": "Either lid",
    "opening": "Eye opening",
    "sclera": "Sclera",
    "region": "Visible iris",
    "noise": "Lashes and reflections",
    "origin": "Unwrapping origin",
    "failure": "Failed image",
    "ignore": "Not used",
}
"""The title of each role, by name."""
_SPELLINGS = {
    "pupil": r"pupil(?:l?[ae]?s?|lary)|inner|irisinner|inneriris|瞳孔|동공|зрачок",
    "limbus": r"limbus|limbic|iris(?:es)?|iride|outer|irisouter|outeriris|虹膜|虹彩|홍채|радужка",
    "upper_lid": r"(?:upper|top)(?:eye)?(?:lid)?|up(?:eye)?lid|(?:eye)?lid(?:upper|top|up)",
    "lower_lid": r"(?:lower|bottom)(?:eye)?(?:lid)?|(?:low|down)(?:eye)?lid|(?:eye)?lid(?:lower|bottom|low|down)",
    "lid": r"(?:eye)?lids?",
    "opening": r"eyes?|(?:eye|eyelid|lid|palpebral)?(?:opening|aperture|fissure)",
    "sclera": r"e?s[ck]lera",
    "region": r"(?:iris)?(?:region|mask)|visibleiris|irisvisible",
    "noise": r"noise|(?:eye)?lash(?:es)?|(?:specular|corneal)?(?:reflections?|highlights?)|specular"
    r"|glints?|glare|occlusions?",
    "origin": r"origin",
    "failure": r"failure",
    "ignore": r"background|ignore|skin|periocular|vessels?|canthus|caruncle|(?:eye)?brows?",
}
OUTLINE_WORDS = frozenset({"boundary", "border", "circle", "ellipse", "contour", "edge", "outline"})
_FILLERS = OUTLINE_WORDS | {"mask", "masks", "region", "area", "polygon", "points", "left", "right", "l", "r"}


class UnknownLabels(StudioError):
    """Nothing can be imported until some labels have roles. `labels` counts the shapes or masks of each."""

    def __init__(self, message: str, labels: Mapping[str, int]) -> None:
        super().__init__(message)
        self.labels = dict(labels)


class LabelRoles:
    """The roles of one import's labels: the user's choice, and else the usual meaning."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        self._chosen = {}
        for label, name in chosen.items():
            role = name if name in LABEL_ROLES else usual_role(name)
            if role is None:
                raise StudioError(f"“{name}” is not a role for a label. Choose from: {', '.join(LABEL_ROLES)}.")
            self._chosen[words_of(label)] = role
        self.unknown: Counter[str] = Counter()
        """Labels that were met and have no role."""

    def chosen(self, label: str) -> str | None:
        return self._chosen.get(words_of(label))

    def of(self, label: str) -> str | None:
        return self.chosen(label) or usual_role(label)

    def advice(self) -> str:
        listed = ", ".join(f"“{repr(label[:40])[1:-1]}” ({count:,})" for label, count in self.unknown.most_common(12))
        roles = "pupil, limbus, region, noise or ignore"
        return f"These labels have no role: {listed}. Give them one with --map LABEL=ROLE, such as {roles}"


@lru_cache(maxsize=4096)
def words_of(label: str) -> tuple[str, ...]:
    """The words and numbers of a label, less letter case and accents."""
    plain = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", label)))
    return tuple(re.findall(r"\d+|[^\W\d_]+", plain.casefold()))


@lru_cache(maxsize=4096)
def usual_role(label: str) -> str | None:
    words = [word for word in words_of(label) if not word.isdigit()]
    bare = "".join(word for word in words if word not in _FILLERS)
    for name in ("".join(words), bare, re.sub(f"(?:{'|'.join(OUTLINE_WORDS)}|masks?)+$", "", bare)):
        if role := next((role for role, pattern in _SPELLINGS.items() if re.fullmatch(pattern, name)), None):
            return role
    return None
