"""A paper's experiments, redone. The paper and its claims are data, in a TOML file."""
