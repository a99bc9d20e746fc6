"""Each `format-N` folder was written by the release that introduced that format, and is never rewritten."""

import csv
import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from fsbench.records import codec
from fsbench.records.reading import read_record
from fsbench.records.store import Store

FORMAT_1 = Path(__file__).with_name("format-1")
FORMAT_2 = Path(__file__).with_name("format-2")


@pytest.mark.parametrize("folder", [FORMAT_1, FORMAT_2], ids=["1", "2"])
def test_each_format_exports_and_renders_and_stays_as_it_is(cli, tmp_path, folder):
    shutil.copytree(folder / "records", tmp_path / "results/records")
    pinned = list(csv.reader((folder / "export.csv").read_text().splitlines()))
    exported = list(csv.reader(cli("export").stdout.splitlines()))
    assert [row[: len(pinned[0])] for row in exported] == pinned
    cli("leaderboard", "results")
    assert "CLL" in (tmp_path / "results/README.md").read_text(encoding="utf-8")
    for path in (folder / "records").rglob("*.json"):
        assert (tmp_path / "results" / path.relative_to(folder)).read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    "path", sorted(FORMAT_1.glob("records/*/*/*/*.json")), ids=lambda path: path.parts[-4]
)
def test_every_field_of_format_1_is_in_the_migrated_record(path):
    old, record = json.loads(path.read_text()), read_record(path)
    new = json.loads(codec.encode(record.selection))
    result, classifiers = old.pop("result"), old["setting"].pop("classifiers")
    assert [learner.name for learner in record.learners] == classifiers
    assert not old["setting"].pop("classifier_code") and record.setting.evaluation == 1
    assert holds(new, {name: value for name, value in old.items() if name not in ("format", "checksum")})

    tallies = [scores.tally for scores in record.scores]
    arrays = {
        "confusion": lambda: np.stack([tally.confusion for tally in tallies], axis=2),
        "row_hits": lambda: [tally.row_hits for tally in tallies],
        "row_classes": lambda: tallies[0].row_classes,
        "surface": lambda: [scores.surface for scores in record.scores],
    }
    for name, migrated in arrays.items():
        if packed := result.pop(name):
            np.testing.assert_array_equal(migrated(), codec.unpacked(packed))
    assert result.pop("repeats") == list(tallies[0].repeats)
    assert result.pop("choices") == [list(map(asdict, one.choices)) for one in record.scores if one.choices]
    assert holds(new, result)


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[name], value) if name in new else not value for name, value in old.items())
    return new == old


def test_a_new_run_leaves_the_old_figures_under_their_own_evaluation(cli, tmp_path):
    shutil.copytree(FORMAT_1 / "records", tmp_path / "results/records")
    before = cli("export", "--all").stdout.splitlines()
    assert "0 reused" in cli("run", "-s", "fisher", "-d", "wine", "--classifier", "knn", "-j", 1).stdout
    assert set(before) < set(cli("export", "--all").stdout.splitlines())
    shown = {(r.data.about.name, r.setting.evaluation) for r in Store(tmp_path / "results").current()}
    assert shown == {("wine", 2), ("ModelNet40", 1), ("lymphoma", 1)}
