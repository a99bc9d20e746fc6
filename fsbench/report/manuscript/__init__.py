"""The experimental section of a paper: its tables, figures, text and references."""
