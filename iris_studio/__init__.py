"""Iris Studio: iris boundaries, and what they do to recognition."""

__version__ = "1.0.0"
