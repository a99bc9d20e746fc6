"""The code that several selectors use."""
