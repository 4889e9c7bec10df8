"""Works the window through real mouse and key events. The benchmarks use it too."""

import time

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QTabWidget

from iris_studio.gui.app.window import MainWindow

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
PLAIN = Qt.KeyboardModifier.NoModifier


class Driver:
    def __init__(self, path=None, size=(1366, 740)):
        self.window = MainWindow()
        self.window.setWindowState(Qt.WindowState.WindowNoState)
        self.window.resize(*size)
        self.window.show()
        self.activate()
        if path:
            self.window.opener.open(path)
            self.settle()

    def __getattr__(self, name):
        """The panels, the open project's models and the parts of its pages, by name."""
        window = self.window
        # Imported late, as in the program, since the benchmarks time its start with this.
        from iris_studio.gui.pages.desk import kinds_in
        from iris_studio.gui.pages.table import PAGES

        for kind in (kind for page in PAGES.values() for kind in kinds_in(page.columns)):
            if kind.__module__.endswith(f".{name}"):
                return window.pages.shelf[kind]
        for holder in (window.opened, window.pages, window.pages.settings.scoring):
            if hasattr(holder, name):
                return getattr(holder, name)
        raise AttributeError(name)

    @property
    def tabs(self):
        return next(tabs for tabs in self.window.findChildren(QTabWidget) if tabs.isVisible())

    def tab(self, title):
        """Click a tab of this page, and return its panel."""
        bar = self.tabs.tabBar()
        self.click(bar, bar.tabRect([bar.tabText(index) for index in range(bar.count())].index(title)).center())
        return self.shelf[self.tabs.currentWidget().kind]

    def page(self, title):
        self.press(title, self.window.pages)

    def set_feature(self, name):
        self.choose(self.feature, name)
        self.settle()

    @property
    def shape(self):
        return self.project.entry(self.viewer.layer, self.viewer.image)

    @property
    def dialog(self):
        return next((child for child in reversed(self.window.findChildren(QDialog)) if child.isVisible()), None)

    def activate(self):
        front = self.dialog or self.window
        front.activateWindow()
        QTest.qWaitForWindowActive(front, 2000)

    def until(self, condition, seconds=300):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            self.pump()
            time.sleep(0.002)

    def pump(self):
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def settle(self):
        """Wait for all background work."""
        window = self.window
        for _ in range(2):
            self.pump()
            self.until(lambda: window.tasks.idle and not (window.opened and window.opened.viewer.live.busy))

    def key(self, *keys):
        for text in keys:
            combination = QKeySequence(text)[0]
            target = QApplication.focusWidget() or self.window
            QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
            self.pump()

    def type(self, widget, text):
        widget.setFocus()
        widget.selectAll()
        self.until(widget.hasFocus, 5)
        QTest.keyClicks(widget, text)

    def click(self, widget, point=None, button=LEFT):
        QTest.mouseClick(widget, button, PLAIN, point or widget.rect().center())
        self.pump()

    def press(self, text, within=None):
        """Click the visible button with this text."""
        buttons = (within or self.dialog or self.window).findChildren(QAbstractButton)
        closing = self.dialog
        self.click(next(each for each in buttons if each.isVisible() and text in (each.text(), each.accessibleName())))
        if closing and not self.dialog:
            self.activate()

    def choose(self, box, text):
        assert box.findText(text) >= 0, [box.itemText(index) for index in range(box.count())]
        box.showPopup()
        view = box.view()
        view.setCurrentIndex(view.model().index(box.findText(text), 0))
        QTest.keyClick(view, Qt.Key.Key_Return)
        self.pump()
        self.activate()

    def spot(self, point):
        """A point of the image, on the canvas."""
        return QPoint(*np.rint(self.canvas.to_screen(np.array(point, float))).astype(int).tolist())

    def plotted(self, plot, x, y):
        return plot.mapFromScene(plot.box.mapViewToScene(QPointF(x, y)))

    def drag(self, start, end, *, widget=None, modifiers=PLAIN, release=True, steps=3):
        """Between points of the image or, with `widget`, between two of its pixels."""
        if widget is None:
            widget, start, end = self.canvas, self.spot(start), self.spot(end)
        QTest.mousePress(widget, LEFT, modifiers, start)
        for step in range(1, steps + 1):
            if widget is not self.canvas:
                time.sleep(0.012)  # pyqtgraph drops moves that come faster.
            QTest.mouseMove(widget, start + (end - start) * (step / steps))
            self.pump()
        if release:
            QTest.mouseRelease(widget, LEFT, modifiers, end)
            self.pump()

    def release(self, point):
        QTest.mouseRelease(self.canvas, LEFT, PLAIN, self.spot(point))
        self.pump()

    def close(self):
        self.window.close()
        self.window.deleteLater()
        self.pump()
