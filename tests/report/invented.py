"""Records with chosen accuracies, for testing the report without running anything."""

import itertools
import zlib

import numpy as np

from fsbench.data.dataset import About
from fsbench.records import metrics
from fsbench.records.schema import Choice, DataCard, Record, Result, SelectorCard, Setting
from fsbench.records.store import Store

REFERENCES = {"random": "chance", "all-features": "whole"}
FEATURES = 200


def record(
    selector,
    data,
    skill,
    *,
    protocol="fair",
    counts=(50, 50),
    folds=5,
    repeats=1,
    sizes=(5, 20, 50),
    custom_sizes=False,
    classifiers=("svm", "knn"),
    seed=0,
    exact=True,
    grid=None,
    surface=None,
    about=None,
    card=None,
    notes=(),
    text="",
):
    """`skill` is the share of right predictions, or a status. Unless `exact`, it is their probability.

    `text` is put wherever a user or a plugin can put words.
    """
    reference = REFERENCES.get(selector, "")
    described = About(
        name=data, summary=text, source=text, citation=text, terms=text, copy=text, **about or {}
    )
    cards = {
        "key": "key",
        "data": DataCard(
            about=described,
            digest=f"{zlib.crc32(described.title.encode()):032x}",
            rows=sum(counts),
            features=FEATURES,
            classes=tuple(f"{text}{index}" for index in range(len(counts))),
            class_counts=counts,
            splits=f"{folds} folds",
            notes=(text,) * bool(text),
        ),
        "selector": SelectorCard(
            **{"code": "code", "parameters": {text: text} if text else {}} | (card or {}),
            name=selector,
            label=selector,
            grid=grid or {},
            supervised=not reference,
            reference=reference,
            summary=text,
            citation=text,
            departures=(text,) * bool(text),
        ),
        "setting": Setting(
            protocol=protocol,
            seed=seed,
            sizes=sizes,
            custom_sizes=custom_sizes,
            classifiers=classifiers,
            evaluation=1,
        ),
        "notes": notes or (text,) * bool(text),
    }
    if isinstance(skill, str):
        return Record(status=skill, reason=text or f"{selector} broke on {data}", **cards)

    fair, own_sizes = protocol == "fair", (FEATURES,) if reference == "whole" else sizes
    draws, points = (2 if fair and reference == "chance" else 1), (len(own_sizes) if fair else 1)
    truth = np.repeat(np.arange(len(counts)), counts)
    shape = (repeats, draws, len(classifiers), points, len(truth))
    if exact:
        right = np.broadcast_to(np.concatenate([np.arange(n) < round(skill * n) for n in counts]), shape)
    else:
        stream = np.random.RandomState(zlib.crc32(f"{selector}{data}{protocol}".encode()))
        right = stream.random_sample(shape) < np.reshape(skill, (-1, 1))
    predicted = np.where(right, truth, (truth + 1) % len(counts))
    tested = [np.arange(len(truth)) % folds == fold for fold in range(folds)]
    confusion = [metrics.confusion(truth[t], p[..., t], len(counts)) for p in predicted for t in tested]
    extras = {"row_hits": right[0].sum(axis=(0, 2)), "row_classes": truth} if folds == 1 else {}
    if fair and reference != "whole":
        extras |= {
            "measures": {"stability": [None if folds == 1 else 0.5] * points, "redundancy": [0.25] * points},
            "focus_size": sizes[-1],
            "most_chosen": ((text or "gene7", 1.0), ("gene2", 0.6)),
        }
    if not fair:
        grid = grid or {}
        candidates = tuple(
            dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())
        )
        choice = Choice(size=own_sizes[-1], candidate=0)
        extras |= {"candidates": candidates, "choices": ((choice,) * len(confusion),) * len(classifiers)}
    if protocol == "paper":
        values = skill if surface is None else surface
        extras["surface"] = np.broadcast_to(values, (len(classifiers), len(candidates), len(own_sizes)))
    result = Result(
        sizes=own_sizes,
        confusion=np.stack(confusion, axis=1),
        repeats=tuple(repeat for repeat in range(repeats) for _ in tested),
        train_rows=tuple(int((~rows).sum()) or 300 for _ in range(repeats) for rows in tested),
        seconds=0.25,
        **extras,
    )
    return Record(status="ok", result=result, **cards)


def records(skills, **options):
    """From {data set: {selector: skill}}."""
    return [
        record(selector, data, skill, **options)
        for data, row in skills.items()
        for selector, skill in row.items()
    ]


def stored(folder, made):
    store = Store(folder)
    for one in made:
        store.save(one)
        store.show(one)
    return folder
