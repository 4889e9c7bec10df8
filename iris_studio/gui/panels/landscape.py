"""The image's genuine score as heat maps over scale and over centre."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from iris_studio.analysis.scenario import Scenario
from iris_studio.base.parallel import Progress, part_of
from iris_studio.geometry.distortions import UNDISTORTED
from iris_studio.geometry.segmentation import usable
from iris_studio.gui.panels.base import Panel
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.gui.state.viewer import News, Scope
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.builders import column, row
from iris_studio.gui.widgets.commands import Commands
from iris_studio.gui.widgets.line import Line
from iris_studio.gui.widgets.plots import Plot
from iris_studio.review.landscape import Landscape, Plane, score_landscape

_AXES: dict[Plane, tuple[str, str]] = {
    "scale": ("Limbus radius ×", "Pupil radius ×"),
    "centre": ("Centre x, in radii", "Centre y"),
}


class LandscapePanel(Panel):
    title = "Landscape"
    follows = News.IMAGE | News.EDIT | News.SETTINGS | News.WHAT_IF | News.FIGURES

    def __init__(self, opened: OpenProject, commands: Commands) -> None:
        super().__init__(opened, commands)
        self.plots = {plane: Plot(f"Score landscape over {plane}", *axes) for plane, axes in _AXES.items()}
        self.landscapes: dict[Plane, Landscape] = {}
        self._maps = {plane: pg.ImageItem(lut=pg.colormap.get("cividis").getLookupTable(1, 0, 256)) for plane in _AXES}
        for plane, plot in self.plots.items():
            plot.addItem(self._maps[plane])
            plot.clicked.connect(partial(self._click, plane))
        self._best = {plane: plot.dots(theme.STAGE, 9, "+") for plane, plot in self.plots.items()}
        self._here = {plane: plot.dots(theme.EXTRA, 11, hollow=True) for plane, plot in self.plots.items()}
        self.caption = Line("Landscape", theme.current.muted, scale=0.9)
        self.setLayout(
            column(self.caption, (row((self.plots["scale"], 1), (self.plots["centre"], 1), spacing=0), 1), spacing=2)
        )

    def refresh(self, news: News) -> None:
        if news & News.WHAT_IF:
            tried = self.viewer.distortion
            self._here["scale"].setData([tried.limbus**0.5], [tried.pupil**0.5])
            self._here["centre"].setData([tried.shift_x], [tried.shift_y])
        for heat in self._maps.values():
            heat.setOpacity(0.3 if self.viewer.dragging else 1)
        if news & (News.IMAGE | News.EDIT | News.SETTINGS):
            self._compute()

    def _compute(self) -> None:
        viewer, project, contents = self.viewer, self.project, self.project.contents
        pixels, start, matcher = (
            viewer.inspection.pixels,
            usable(contents.entry(viewer.layer, viewer.image)),
            viewer.matcher,
        )
        plain = Scenario(viewer.layer, matcher, UNDISTORTED)
        others = {image: shape for image in viewer.inspection.scores if (shape := plain.segmentation(contents, image))}
        self.caption.say("")
        viewer.tasks.drop("landscape")
        if pixels is None or start is None or not others:
            self._say("This needs boundaries here and on another capture of the eye.")
            return

        def work(progress: Progress) -> dict[Plane, Landscape]:
            mates = np.array([matcher.template(project.pixels(image), shape) for image, shape in others.items()])
            return {
                plane: score_landscape(
                    pixels, start, mates, matcher, plane, part_of(progress, half / 2, half / 2 + 0.5)
                )
                for half, plane in enumerate(_AXES)
            }

        self._say("Working…")
        self.background("landscape", "Mapping the score landscape", work, self._draw, self._say)

    def _say(self, message: str) -> None:
        for plot in self.plots.values():
            plot.say(message)

    def _draw(self, landscapes: dict[Plane, Landscape]) -> None:
        self.landscapes = landscapes
        values = np.concatenate([each.distances.ravel() for each in landscapes.values()])
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        for plane, found in landscapes.items():
            dx, dy = found.x[1] - found.x[0], found.y[1] - found.y[0]
            box = QRectF(found.x[0] - dx / 2, found.y[0] - dy / 2, dx * len(found.x), dy * len(found.y))
            self._maps[plane].setImage(found.distances, levels=(low, high + 1e-9))
            self._maps[plane].setRect(box)
            self.plots[plane].box.setRange(box, padding=0)
            self._best[plane].setData([found.x[found.best[0]]], [found.y[found.best[1]]])
        self.plots["centre"].box.invertY()
        self._say("")
        self.caption.say(f"Mean genuine distance, yellow {low:.3f} (+) to blue {high:.3f}. Click to try.")

    def _click(self, plane: Plane, x: float, y: float) -> None:
        found = self.landscapes[plane]
        self.viewer.set_what_if(
            found.distortion(int(np.abs(found.x - x).argmin()), int(np.abs(found.y - y).argmin())), Scope.IMAGE
        )
