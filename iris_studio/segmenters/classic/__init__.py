"""The five segmenters of Hofbauer et al."""
