"""Opening a record of format 1, which holds one selector's confusion counts for all classifiers at once."""

from dataclasses import replace
from typing import Any

from fsbench.records import codec
from fsbench.records.schema import Choice, LearnerCard, Record, Scores, Selection
from fsbench.records.tallies import ClassTally

_FAMILIES = {"svm": "linear", "knn": "neighbours"}
_KEPT_WITH_SELECTION = (
    "sizes",
    "train_rows",
    "seconds",
    "measures",
    "focus_size",
    "most_chosen",
    "candidates",
)


def migrated(fields: dict[str, Any]) -> Record:
    """Return the same facts as a selection and its scores. The evaluation keeps its version."""
    result, setting = fields.pop("result"), fields["setting"]
    classifiers, code = setting.pop("classifiers"), setting.pop("classifier_code")
    setting["metric"] = "balanced_accuracy" if setting["protocol"] == "fair" else "accuracy"
    if result:
        fields |= {name: result[name] for name in _KEPT_WITH_SELECTION}
    selection = codec.rebuilt(Selection, fields)
    all_scores = []
    for place, name in enumerate(classifiers):
        learner = LearnerCard(
            name=name, family=_FAMILIES.get(name, ""), code="" if name in _FAMILIES else code
        )
        scores = Scores(
            selection=selection.identity, learner=learner, status=selection.status, reason=selection.reason
        )
        all_scores.append(_with_result(scores, result, place) if result else scores)
    return Record(selection, tuple(all_scores))


def _with_result(scores: Scores, result: dict[str, Any], classifier: int) -> Scores:
    arrays = {
        name: result[name] and codec.unpacked(result[name])
        for name in ("confusion", "row_hits", "row_classes", "surface")
    }
    tally = ClassTally(
        repeats=tuple(result["repeats"]),
        # Its axes were (draw, fold, classifier, size, true class, predicted class).
        confusion=arrays["confusion"][:, :, classifier],
        row_hits=None if arrays["row_hits"] is None else arrays["row_hits"][classifier],
        row_classes=arrays["row_classes"],
    )
    choices = result["choices"][classifier] if result["choices"] else ()
    return replace(
        scores,
        class_tally=tally,
        choices=tuple(Choice(**choice) for choice in choices),
        surface=None if arrays["surface"] is None else arrays["surface"][classifier],
    )
