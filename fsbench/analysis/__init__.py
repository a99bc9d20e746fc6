"""The records as one tidy frame, and the standings and tests that follow from it."""
