"""Random clicks, drags, keys, undos and layer switches."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QDialog

from tests.gui.driver import LEFT, PLAIN, RIGHT

KEYS = [*"NNBBAFXTWQQSVRPLUDOCGH0123+-", "Left", "Up", "Shift+Right", "Delete", "Return", "Escape", "Backspace", "F5"]
KEYS += [*"JKZY]", "Shift+K", "Shift+Y", "Shift+P", "Shift+R", "Shift+N", "Shift+M"]
KEYS += ["Ctrl+Z"] * 5 + ["Ctrl+Y"] * 3 + ["Ctrl+R", "Ctrl+S", "Ctrl+B", "Ctrl+1", "Ctrl+2", "Ctrl+3", "E", "I"]


def act(driver, dice):
    """One random action."""

    def somewhere(widget):
        return QPoint(dice.randrange(1, max(widget.width(), 2)), dice.randrange(1, max(widget.height(), 2)))

    canvas, roll = driver.canvas, dice.random()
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
        box = dice.choice([driver.truth, driver.feature, driver.what_if.scope])
        driver.choose(
            box, dice.choice([box.itemText(index) for index in range(box.count()) if box.itemText(index) != "sift"])
        )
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
    for window in (*driver.window.findChildren(QDialog), driver.pair_window):
        if window.isVisible():
            # A message box here would be an error that the user was shown.
            assert not window.inherits("QMessageBox"), window.text()
            window.close()
            driver.activate()
