"""Joining the folders of several runs, such as the shards of one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fsbench.core.errors import InputError
from fsbench.records.schema import Record
from fsbench.records.store import Store

MAX_LISTED = 10


def merge(sources: Sequence[Store], target: Store) -> int:
    """Copy the records into the target, and count them. If any conflict, nothing is written."""
    merged: dict[Path, tuple[Record, Store]] = {}
    shown: dict[Path, tuple[Record, Store]] = {}
    conflicts: dict[str, None] = {}
    for store in target, *sources:
        for record in store.all():
            held, holder = merged.setdefault(target.path(record), (record, store))
            if fault := _conflict(held, record):
                cell = f"{record.selector.label} on {record.data.about.title}"
                conflicts[f"{cell} has {fault} in {holder.folder} and {store.folder}"] = None
            elif held.result is None and record.result is not None:
                merged[target.path(record)] = record, store
        for record in store.current():
            setting = target.path(record).parent
            held, holder = shown.setdefault(setting.parent, (record, store))
            if target.path(held).parent != setting:
                where = f"{holder.folder} and {store.folder}"
                conflicts[
                    f"{record.data.about.title} differs in data, seed, sizes or classifiers in {where}"
                ] = None
    if conflicts:
        listed = "".join(f"\n  {conflict}" for conflict in list(conflicts)[:MAX_LISTED])
        raise InputError(f"Nothing was merged, because of {len(conflicts)} conflicts:{listed}")
    for record, _ in shown.values():
        target.show(record)
    for record, holder in merged.values():
        if holder is not target:
            target.save(record)
    recorded = target.data_set_names()
    for absence in (absence for store in sources for absence in store.absences()):
        if absence.name not in recorded:
            target.save_absence(absence)
    return len(merged)


def _conflict(one: Record, other: Record) -> str:
    """A failure does not conflict with a success of the same cell, which was its retry."""
    if one.key != other.key:
        return "different code or parameters"
    if one.result and other.result and not np.array_equal(one.result.confusion, other.result.confusion):
        return "different results"
    return ""
