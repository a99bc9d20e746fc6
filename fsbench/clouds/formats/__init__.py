"""The files and folder layouts in which shapes are distributed."""
