"""Errors that are meant for the user, as opposed to bugs."""


class StudioError(Exception):
    """A problem with the user's input. The message names the file or value, and the cause."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


class WouldOverwrite(StudioError):
    """Files are in the way, and nothing has been written. Asking again with `overwrite` replaces them."""
