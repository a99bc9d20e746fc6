"""Choosing the features of a user's own table: `fsbench select` and `FeatureSelector`."""
