"""The window. The only package that imports Qt.

Its folders import downwards: app, pages, panels, editor and dialogs, state, widgets.
"""
