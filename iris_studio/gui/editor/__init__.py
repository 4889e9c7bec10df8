"""The image and the boundaries on it."""
