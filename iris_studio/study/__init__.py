"""The paper's experiments, their figures and the report."""
