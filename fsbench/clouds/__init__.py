"""Point clouds: readers, feature extractors and networks."""
