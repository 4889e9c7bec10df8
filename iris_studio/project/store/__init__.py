"""A project on disk: the HDF5 file, its journal, its images and the cache."""
