"""What is computed from a project: templates, error rates, accuracy and the live figures."""
