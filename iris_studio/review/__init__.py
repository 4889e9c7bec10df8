"""Which images need a look, and why."""
