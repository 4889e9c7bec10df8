"""One open project as the window holds it, apart from any widget."""
