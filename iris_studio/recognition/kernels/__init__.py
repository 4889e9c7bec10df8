"""The compiled comparators."""
