"""Training the networks, and keeping track of what their weights have seen."""
