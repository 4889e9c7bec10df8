"""Which pairs are compared, the one loop over them, and what is kept of their scores."""
