"""Generated eyes with exact ground truth."""
