"""Records with chosen scores, for testing the report without running anything."""

import itertools
import zlib

import numpy as np

from fsbench.data.dataset import About
from fsbench.records.schema import (
    Choice,
    DataCard,
    LearnerCard,
    Record,
    Scores,
    Selection,
    SelectorCard,
    Setting,
    Subsets,
)
from fsbench.records.store import Store
from fsbench.records.tallies import ClassTally, ErrorTally, confusion_counts

REFERENCES = {"random": "chance", "all-features": "whole"}
FAMILIES = {"svm": "linear", "ridge": "linear", "knn": "neighbours", "forest": "trees"}
FEATURES = 200


def record(
    selector,
    data,
    skill,
    *,
    protocol="fair",
    task="classification",
    counts=(50, 50),
    folds=5,
    repeats=1,
    sizes=(5, 20, 50),
    scored_sizes=None,
    custom_sizes=False,
    classifiers=None,
    seed=0,
    evaluation=1,
    exact=True,
    own_set=None,
    grid=None,
    surface=None,
    about=None,
    card=None,
    seconds=0.25,
    text="",
):
    """`skill` is the share of right predictions, an R², or a status. Unless `exact`, it is their mean.

    `own_set` is the skill with the selector's own 7 features. `text` is put wherever a user can put words.
    """
    reference, is_search = REFERENCES.get(selector, ""), protocol != "fair"
    has_classes = task == "classification"
    metric = "accuracy" if is_search else "balanced_accuracy"
    texts = (text,) if text else ()
    described = About(
        **dict.fromkeys(("summary", "source", "citation", "terms", "copy"), text) | (about or {}), name=data
    )
    selector_fields = {
        "name": selector.partition(":")[0],
        "code": "code",
        "parameters": {text: text} if text else {},
        "supervised": not reference,
        "citation": text,
    }
    cards = {
        "key": "key",
        "data": DataCard(
            about=described,
            digest=f"{zlib.crc32(described.title.encode()):08x}" * 4,
            rows=sum(counts),
            features=FEATURES,
            classes=tuple(f"{text}{index}" for index in range(len(counts))) if has_classes else (),
            class_counts=counts if has_classes else (),
            splits=f"{folds} folds",
            notes=texts,
        ),
        "selector": SelectorCard(
            **selector_fields | (card or {}),
            label=selector,
            grid=grid or {},
            reference=reference,
            summary=text,
            departures=texts,
        ),
        "setting": Setting(
            protocol=protocol,
            seed=seed,
            sizes=sizes,
            custom_sizes=custom_sizes,
            evaluation=evaluation,
            metric=metric if has_classes else "r2",
        ),
        "notes": texts,
    }
    names = classifiers or ("svm" if has_classes else "ridge", "knn")
    learners = [LearnerCard(name=name, family=FAMILIES.get(name, "")) for name in names]
    if isinstance(skill, str):
        reason = text or f"{selector} broke on {data}"
        return Record.pending(Selection(status="skipped", **cards), learners).without_result(skill, reason)

    own_sizes = (FEATURES,) if reference == "whole" else scored_sizes or sizes
    tested = [np.arange(sum(counts)) % folds == fold for fold in range(folds)]
    of_selection, of_scores = {}, {}
    if is_search:
        points = itertools.product(*(grid or {}).values())
        of_selection["candidates"] = tuple(dict(zip(grid or {}, point, strict=True)) for point in points)
        of_scores["choices"] = (Choice(size=own_sizes[-1], candidate=0),) * (folds * repeats)
    elif reference != "whole":
        stability = None if folds == 1 else 0.5
        of_selection = {
            "measures": {"stability": [stability] * len(own_sizes), "redundancy": [0.25] * len(own_sizes)},
            "focus_size": sizes[-1],
            "most_chosen": ((text or "gene7", 1.0), ("gene2", 0.6)),
        }
    if protocol == "paper":
        shape = (len(of_selection["candidates"]), len(own_sizes))
        of_scores["surface"] = np.broadcast_to(skill if surface is None else surface, shape)
    by_size = np.broadcast_to(skill, 1 if is_search else len(own_sizes))
    if own_set is not None:
        by_size = np.append(by_size, own_set)
        orders = np.tile(np.arange(own_sizes[-1]), (folds * repeats, 1))
        of_selection["subsets"] = Subsets(features=orders, nested=True, own_sizes=(7,) * len(orders))
    selection = Selection(
        status="ok",
        sizes=own_sizes,
        train_rows=tuple(int((~rows).sum()) or 300 for _ in range(repeats) for rows in tested),
        seconds=seconds,
        **cards | of_selection,
    )
    stream = np.random.RandomState(zlib.crc32(f"{selector}{data}{protocol}{seed}".encode()))
    draws = 2 if reference == "chance" and not is_search else 1
    shape = (repeats, draws, len(by_size), sum(counts))
    tally_of = _class_tally if has_classes else _error_tally
    scores = [
        Scores(
            selection=selection.identity,
            learner=learner,
            has_own_size=own_set is not None,
            **of_scores | tally_of(by_size, counts, tested, None if exact else stream, shape),
        )
        for learner in learners
    ]
    return Record(selection, tuple(scores))


def _class_tally(skills, counts, tested, stream, shape):
    truth = np.repeat(np.arange(len(counts)), counts)
    if stream is None:
        right = [np.concatenate([np.arange(n) < round(skill * n) for n in counts]) for skill in skills]
        right = np.broadcast_to(right, shape)
    else:
        right = stream.random_sample(shape) < skills[:, None]
    predicted = np.where(right, truth, (truth + 1) % len(counts))
    confusion = [confusion_counts(truth[t], p[..., t], len(counts)) for p in predicted for t in tested]
    by_row = {"row_hits": right[0].sum(axis=(0, 1)), "row_classes": truth} if len(tested) == 1 else {}
    repeats = tuple(repeat for repeat in range(shape[0]) for _ in tested)
    return {"class_tally": ClassTally(repeats=repeats, confusion=np.stack(confusion, axis=1), **by_row)}


def _error_tally(skills, counts, tested, stream, shape):
    """The target has mean 0 and variance 1 in every fold."""
    errors = (1 - skills[:, None]) * (np.ones(shape) if stream is None else stream.chisquare(1, shape))
    rows = np.tile([fold.sum() for fold in tested], shape[0])
    tally = ErrorTally(
        repeats=tuple(repeat for repeat in range(shape[0]) for _ in tested),
        squared_errors=np.stack([one[..., fold].sum(axis=-1) for one in errors for fold in tested], axis=1),
        test_rows=rows,
        target_means=np.zeros(len(rows)),
        target_squares=rows.astype(float),
        row_errors=errors[0].mean(axis=(0, 1)) if len(tested) == 1 else None,
    )
    return {"error_tally": tally}


def records(skills, **options):
    """From {data set: {selector: skill}}."""
    return [
        record(selector, data, skill, **options)
        for data, row in skills.items()
        for selector, skill in row.items()
    ]


def stored(folder, made):
    store = Store(folder)
    homes = {}
    for one in made:
        store.save(one)
        homes.setdefault(store.home(one.data, one.setting.protocol), []).append(one)
    for shown in homes.values():
        store.show(shown)
    return folder
