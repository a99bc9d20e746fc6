"""Run the peer packages on generated tables, and store the tables and their answers in peers.npz.

It needs the `peers` extra: `python tests/selectors/record_peers.py`. The stored answers came from
Boruta 0.4.3, lassonet 0.0.22, pyHSICLasso 1.4.2 and skfeature-chappers 1.2.1.
"""

from pathlib import Path

import numpy as np
import torch
from boruta import BorutaPy
from lassonet import LassoNetClassifier, LassoNetRegressor
from lassonet.prox import prox
from pyHSICLasso import HSICLasso
from scipy.stats import zscore
from skfeature.function.sparse_learning_based.MCFS import mcfs
from skfeature.utility.construct_W import construct_W
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

rng = np.random.default_rng(0)
stored = {}

# Correlated columns, on which the path of HSIC Lasso is long.
X = (rng.normal(size=(60, 50)) + 1.5 * rng.normal(size=(60, 4)) @ rng.normal(size=(4, 50))).round(2)
quantity = np.abs(X[:, 0]) + X[:, 1] + rng.normal(size=60)
stored |= {
    "hsic_X": X,
    "hsic_regression_y": quantity,
    "hsic_classification_y": quantity.argsort().argsort() // 20,
}
rows, permutations = np.arange(60), []
for seed in range(3):
    rows = np.random.RandomState(seed).permutation(rows)
    permutations.append(rows)
stored["hsic_blocks"] = np.reshape(permutations, (-1, 20))
for task in "classification", "regression":
    model = HSICLasso()
    model.input(X, stored[f"hsic_{task}_y"])
    getattr(model, task)(8, n_jobs=1)
    stored[f"hsic_{task}_weights"] = model.beta.ravel()

X = (rng.normal(size=(120, 20)) + 0.7 * rng.normal(size=(3, 20))[np.arange(120) % 3]).round(2)
graph = construct_W(zscore(X), metric="euclidean", neighbor_mode="knn", weight_mode="binary", k=5)
stored |= {
    "mcfs_X": X,
    "mcfs_weights": mcfs(zscore(X), n_selected_features=6, mode="raw", W=graph, n_clusters=3),
}

# Columns 0 and 1 matter only together, 2 and 3 on their own, and the others are noise.
X = rng.normal(size=(400, 12)).round(2)
quantity = 1.5 * X[:, 0] * X[:, 1] + X[:, 2] + 0.8 * X[:, 3] + rng.normal(size=400) / 4
stored |= {"X": X, "regression_y": quantity, "classification_y": (quantity > np.median(quantity)).astype(int)}
for task, forest, network in (
    ("classification", RandomForestClassifier, LassoNetClassifier),
    ("regression", RandomForestRegressor, LassoNetRegressor),
):
    y = stored[f"{task}_y"]
    stored[f"boruta_{task}"] = (
        BorutaPy(forest(max_depth=7), n_estimators="auto", random_state=0).fit(X, y).support_
    )
    model = network(random_state=0, torch_seed=0, verbose=0)
    stored[f"lassonet_{task}"] = model.fit(
        zscore(X), zscore(y) if task == "regression" else y
    ).feature_importances_

weights = (rng.normal(size=(40, 13)) * np.geomspace(0.01, 3, 40)[:, None]).astype(np.float32)
skip, hidden = prox(
    torch.tensor(weights[:, 10:].T), torch.tensor(weights[:, :10].T), lambda_=1, lambda_bar=0, M=2
)
stored |= {"prox_before": weights, "prox_after": np.hstack([hidden.T, skip.T])}

np.savez_compressed(Path(__file__).with_name("peers.npz"), **stored)
