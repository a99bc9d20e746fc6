"""The protocols, which put a selector and the learners to work on the folds of a data set."""
