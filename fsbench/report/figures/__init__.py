"""SVG figures, written directly: a plotting library's bytes change with its version and the fonts at hand."""
