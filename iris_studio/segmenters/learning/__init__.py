"""The networks' one definition, and what trains them. Only this package imports PyTorch, the extra `learn`."""
