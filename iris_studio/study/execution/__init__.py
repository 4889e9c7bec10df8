"""Where a study's work runs: on this machine, or on a cluster."""
