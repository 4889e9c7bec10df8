"""Mask accuracy, outliers, error rates and significance."""
