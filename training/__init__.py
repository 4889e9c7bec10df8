"""Trains the networks of the `auto` segmenter on generated eyes. See docs/auto.md."""
