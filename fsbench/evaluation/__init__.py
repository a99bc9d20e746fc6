"""Classifiers over nested subsets, and the protocols that use them."""
