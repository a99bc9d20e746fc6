"""The figures. Each is drawn by one piece of matplotlib code, for the pages and for a paper."""
