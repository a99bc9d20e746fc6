"""Plugins of every kind: how they are declared, found and fingerprinted."""
