"""Statistics, pages and figures, made from records alone."""
