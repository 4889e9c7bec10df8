"""Segmenters that come as ONNX files: models learned from corrections, and users' own networks."""
