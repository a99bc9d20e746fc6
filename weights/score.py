"""Score a weights file on its data set's test shapes, with all features.

python weights/score.py DATASET FILE [DEVICE]
"""

import sys
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.preprocessing import StandardScaler

import fsbench
from fsbench.clouds.network_extractor import NetworkExtractor
from fsbench.clouds.sources import find_clouds
from fsbench.clouds.training.leakage import models_for
from fsbench.clouds.training.weights import Weights
from fsbench.registry.catalog import installed
from fsbench_plugins.extractors.networks.batches import Batches


@torch.no_grad()
def score(dataset: str, file: str, device: str = "cpu") -> None:
    clouds, weights = find_clouds(dataset, installed()), Weights.load(Path(file))
    assert weights is not None
    backend, points = installed().find(NetworkExtractor, weights.network).backend(), weights.settings.points
    rows = np.arange(len(clouds.y))
    batches = Batches(clouds, rows, torch.device(device))
    chunks = torch.tensor(rows, device=device).split(1 if device == "cpu" else 128)
    scores: dict[str, list[list[float]]] = {"network's head": [], "linear SVM": []}
    for fold, model in zip(clouds.fixed_folds, models_for(clouds, weights, file, False), strict=True):
        network = backend.restored(model.state, file, normals=weights.normals).to(device).eval()
        pooled = torch.cat([network.pooled(batches.first_points(chunk, points)) for chunk in chunks])
        by_head = network.logits(network.hidden(pooled[fold.test])).argmax(-1).cpu().numpy()
        X = network.paper_features(pooled).cpu().double().numpy()
        X = StandardScaler().fit(X[fold.train]).transform(X)
        width = X.shape[1]
        (by_svm,) = fsbench.predict_curve(
            X[fold.train], clouds.y[fold.train], X[fold.test], range(width), [width]
        )
        truth = clouds.y[fold.test]
        for name, guesses in zip(scores, (by_head, by_svm), strict=True):
            scores[name].append([accuracy_score(truth, guesses), balanced_accuracy_score(truth, guesses)])
    for name, by_fold in scores.items():
        accuracy, balanced = np.mean(by_fold, axis=0)
        each = ", ".join(f"{one:.1%}" for one, _ in by_fold)
        print(f"{name}: accuracy {accuracy:.2%}, balanced {balanced:.2%} (accuracy by fold: {each})")


if __name__ == "__main__":
    score(*sys.argv[1:])
