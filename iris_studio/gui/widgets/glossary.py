"""What the window's words mean, for its tooltips and its help. docs/glossary.md has the same sentences."""

GLOSSARY = {
    "Layer": "One source of boundaries for the images: a segmenter, an import, or your own edits.",
    "Precision": "P: the share of the pixels marked as iris that are iris in the ground truth.",
    "Recall": "R: the share of the ground truth's iris pixels that are marked.",
    "F": "The harmonic mean of precision and recall. 1 is a perfect mask.",
    "IoU": "Intersection over union: the pixels that both layers mark, as a share of those that either marks.",
    "E1": "The share of all the image's pixels that are marked wrongly.",
    "E2": "The mean of the share of the iris that is missed and the share of the rest that is marked.",
    "Hausdorff": "95% of each region's edge lies within this distance of the other's. A failed image counts as the "
    "image's diagonal.",
    "Centre and radius": "How far they are from the ground truth's. A failed image counts as the image's diagonal.",
    "z": "How many standard deviations an image's F lies from the layer's mean. Under −3, it is an outlier.",
    "Matcher": "The feature that makes the code, with its settings: ±N is how many columns of rotation (0.7° each) are "
    "tried, and masks leave out lids and lashes.",
    "Distance": "How much two codes differ: near 0 for one eye (a genuine pair), near 0.5 for two (an imposter pair).",
    "EER": "The equal error rate: where false rejects and false accepts are equally likely. Lower is better.",
    "AUC": "The area under the ROC curve: how often a genuine pair is closer than an imposter pair.",
    "FRR": "The false reject rate: the share of genuine pairs that are rejected. “At FAR 0.01%” means at a threshold "
    "that accepts at most 0.01% of imposter pairs.",
    "d′": "How far apart the genuine and imposter scores lie, in standard deviations. Higher is better.",
    "Rank-1": "The share of the probes whose own eye scores better than every other eye in the gallery.",
    "Failed": "The layer tried, and has no usable boundaries. All the image's genuine pairs count as rejected.",
    "Uncovered": "Not drawn or segmented yet. The image is in no figure.",
}


def explained(*words: str) -> str:
    return "\n".join(f"{word} – {GLOSSARY[word]}" for word in words)
