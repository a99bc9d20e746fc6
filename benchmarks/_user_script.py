"""What a user would write to compare Fisher and ReliefF as papers do. It prints the best accuracies."""

import json
import sys
from collections import defaultdict

import numpy as np
from fast_select import ReliefF
from sklearn.feature_selection import f_classif
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

best = {}
for path in sys.argv[1:]:
    stored = np.load(path)
    X, y = stored["X"], stored["y"]
    hits = defaultdict(int)
    for is_test in stored["is_test"]:
        seen, labels = X[~is_test], y[~is_test]
        scores = {("fisher", 0): f_classif(seen, labels)[0]}
        for count in 5, 10, 20:
            relief = ReliefF(n_features_to_select=1, n_neighbors=count, backend="cpu", n_jobs=1)
            scores["relieff", count] = relief.fit(seen, labels).feature_importances_
        scaled = StandardScaler().fit(seen).transform(X)
        for (selector, count), values in scores.items():
            for size in stored["sizes"]:
                kept = scaled[:, np.argsort(-values, kind="stable")[:size]]
                train, test = kept[~is_test], kept[is_test]
                models = {("knn", k): KNeighborsClassifier(k) for k in range(2, 11)}
                for (name, k), model in (models | {("svm", 0): SVC(kernel="linear")}).items():
                    right = (model.fit(train, labels).predict(test) == y[is_test]).sum()
                    hits[f"{stored['name']} {selector} {name}", count, size, k] += right
    for (cell, *_), right in hits.items():
        best[cell] = max(best.get(cell, 0), right / stored["is_test"].sum())
print(json.dumps(best))
