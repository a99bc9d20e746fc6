"""The models that score a subset: a linear one, KNN and a forest, each over nested subsets."""
