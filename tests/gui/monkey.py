"""Random clicks, drags, keys, undos and layer switches."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox, QDialog, QMenu

from iris_studio.gui.pages.table import PAGES
from iris_studio.gui.panels.stage import Stage
from tests.gui.driver import LEFT, PLAIN, RIGHT

KEYS = [*"NNBBAFXTWQQSVRPLUDOCGH0123+-", "Left", "Up", "Shift+Right", "Delete", "Return", "Escape", "Backspace", "F5"]
KEYS += [*"JKZY]", "Shift+K", "Shift+Y", "Shift+P", "Shift+R", "Shift+N", "Shift+M"]
KEYS += ["Ctrl+Z"] * 5 + ["Ctrl+Y"] * 3 + ["Ctrl+R", "Ctrl+S", "Ctrl+B", "Ctrl+1", "Ctrl+2", "Ctrl+3", "E", "I"]

_NOT_CHOSEN = "sift", "An ONNX network…"
"""Too slow, and a question to the system's own dialog."""


def act(driver, dice):
    """One random action, on a page with the editor."""
    canvas, roll, somewhere = driver.canvas, dice.random(), partial(_somewhere, dice)
    if roll < 0.25:
        shape = driver.viewer.inspection.segmentation
        start = (
            driver.spot(dice.choice(dice.choice([shape.pupil, shape.limbus]).sample(16)))
            if shape
            else somewhere(canvas)
        )
        start = start if dice.random() < 0.7 and canvas.rect().contains(start) else somewhere(canvas)
        end = start + QPoint(dice.randint(-40, 40), dice.randint(-40, 40))
        modifiers = dice.choice([PLAIN, PLAIN, Qt.KeyboardModifier.ShiftModifier])
        driver.drag(start, end, widget=canvas, modifiers=modifiers, release=False)
        if dice.random() < 0.15:
            driver.key(dice.choice(KEYS[:-2]))
        driver.release(canvas.to_image(end))
    elif roll < 0.37:
        driver.click(canvas, somewhere(canvas), dice.choice([LEFT, LEFT, LEFT, RIGHT]))
    elif roll < 0.72:
        canvas.setFocus()
        driver.key("Ctrl+B" if driver.viewer.blind and dice.random() < 0.3 else dice.choice(KEYS))
    elif roll < 0.76:
        driver.choose(driver.settings.layer, dice.choice(list(driver.project.layers)))
    elif roll < 0.78 and not driver.viewer.blind:
        _choose_any(driver, dice, dice.choice([driver.truth, driver.feature, driver.what_if.scope]))
    elif roll < 0.84 and driver.what_if.isVisible():
        what_if = driver.what_if
        widget = dice.choice([*what_if.sliders.values(), what_if.apply, what_if.reset, what_if.reset, driver.masks])
        driver.click(widget, somewhere(widget))
    else:
        holders = [driver.tabs.tabBar(), driver.tabs, driver.tabs, driver.distributions, driver.captures]
        holder = dice.choice([each for each in (*holders, driver.queue.list) if each.isVisible()])
        point = somewhere(holder)
        widget = holder.childAt(point) or holder
        if not widget.inherits("QComboBox"):
            driver.click(widget, widget.mapFrom(holder, point))
    _close_dialogs(driver)


def wander(driver, dice):
    """Go to any page, use whatever it shows, and come back to the editor."""
    driver.key(f"Ctrl+{dice.randint(1, len(PAGES))}")
    for _ in range(dice.randint(2, 12)):
        if dice.random() < 0.3:
            driver.viewer.tasks.cancel("study")  # It would take minutes.
            driver.settle()
        pages = driver.window.pages
        point = _somewhere(dice, pages)
        controls = [*pages.findChildren(QAbstractButton), *pages.findChildren(QComboBox)]
        target = dice.choice([pages.childAt(point) or pages, dice.choice(list(filter(_usable, controls)))])
        if _usable(target) and isinstance(target, QComboBox):
            _choose_any(driver, dice, target)
        elif _usable(target):
            driver.click(target, None if target in controls else target.mapFrom(pages, point))
        _close_dialogs(driver)
    driver.viewer.tasks.cancel("study")
    driver.page(dice.choice([page.title for page in PAGES.values() if Stage in page]))


def _usable(widget):
    asks = isinstance(widget, QAbstractButton) and (widget.text().endswith("…") or widget.findChild(QMenu))
    return widget.isVisible() and widget.isEnabled() and not asks


def _somewhere(dice, widget):
    return QPoint(dice.randrange(1, max(widget.width(), 2)), dice.randrange(1, max(widget.height(), 2)))


def _choose_any(driver, dice, box):
    if texts := [text for text in map(box.itemText, range(box.count())) if text not in _NOT_CHOSEN]:
        driver.choose(box, dice.choice(texts))


def _close_dialogs(driver):
    for window in (*driver.window.findChildren(QDialog), driver.pair_window):
        if window.isVisible():
            # A message box here would be an error that the user was shown.
            assert not window.inherits("QMessageBox"), window.text()
            window.close()
            driver.activate()
