"""The one key that marks an image's lashes and reflections."""

from dataclasses import replace

import numpy as np

from iris_studio.base.wording import counted
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.painting import Coat, coat_of, coated
from iris_studio.geometry.segmentation import usable
from iris_studio.gui.editor.tool import NO_BOUNDARIES, Surface
from iris_studio.project.editing import by_hand


def propose_noise(surface: Surface) -> None:
    """Add what `auto` finds inside the present boundaries to the noise, as one edit."""
    viewer, eye, pixels, image = surface.viewer, usable(surface.stored), surface.pixels, surface.viewer.image
    if eye is None or pixels is None:
        viewer.said.emit(NO_BOUNDARIES)
        return

    def find(_: object) -> Mask:
        from iris_studio.segmenters.auto import noise_within

        return noise_within(pixels, eye)

    def keep(found: Mask) -> None:
        contents = viewer.project.contents
        if viewer.dragging or contents.entry(viewer.layer, image) != eye:
            viewer.said.emit("The proposal was dropped, as you had begun something else.")
            return
        known = coat_of(eye, Coat.NOISE, (found.height, found.width))
        if added := int(np.count_nonzero(found.pixels() > known)):
            origin = replace(by_hand(contents, viewer.layer, image), painted=True)
            surface.edits.put(image, coated(eye, Coat.NOISE, known | found.pixels()), "Propose the noise", origin)
            viewer.said.emit(f"Marked {counted(added, 'pixel')} as noise. Z erases, and Shift+K adds what is missing.")
        else:
            viewer.said.emit("No more lashes or reflections were found.")

    surface.show_masks()
    viewer.tasks.run(f"noise {image}", "Looking for lashes", find, keep)
