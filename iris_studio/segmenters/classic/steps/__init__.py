"""Steps that the paper's five segmenters share."""
