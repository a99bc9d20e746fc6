"""The built-in selectors, one to a module."""
