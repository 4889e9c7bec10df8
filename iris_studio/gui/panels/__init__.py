"""The views around the editor."""
