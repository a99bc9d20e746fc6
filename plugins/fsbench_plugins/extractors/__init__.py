"""The built-in extractors, one to a module, and the networks that three of them run."""
