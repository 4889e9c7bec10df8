"""Every command on an open project, as one table for each menu. A new dialog is a file of its own, and a line there.

A menu's BLIND_SAFE names its commands that show no score and no other layer. Tools and pages say so themselves.
"""

from dataclasses import replace

from iris_studio.gui.app.menus import edit, file, layer, review, view
from iris_studio.gui.app.project_pages import ProjectPages
from iris_studio.gui.widgets.commands import Handler, Menus


def project_menus(pages: ProjectPages, add_images: Handler) -> Menus:
    """`add_images` is the window's, since every page starts afresh after it."""
    menus = {
        "&File": file.entries(pages, add_images),
        "&Edit": edit.entries(pages),
        "&Layer": layer.entries(pages),
        "&Review": review.entries(pages),
        "&View": view.entries(pages),
    }
    safe = {name for menu in (file, edit, layer, review, view) for name in menu.BLIND_SAFE}
    return {
        title: [replace(each, blind_safe=True) if each and each.name in safe else each for each in entries]
        for title, entries in menus.items()
    }
