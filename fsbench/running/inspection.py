"""In a worker: finding out all that a plugin's results depend on."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.clouds.extractor import Extractor
from fsbench.clouds.features import features_of
from fsbench.clouds.shapes import Clouds
from fsbench.core.arrays import Floats, digest
from fsbench.learners.contract import Classifier, Learner, Problem
from fsbench.registry.fingerprint import file_digest, module_files, with_user_imports
from fsbench.registry.libraries import is_user_module, library_versions
from fsbench.registry.observer import Observer, can_be_input, short_name
from fsbench.registry.plugin import Plugin
from fsbench.registry.state import State
from fsbench.registry.syntax import syntax_of
from fsbench.running.workers.job import Workplace
from fsbench.selection.checks import sample_ranking, sample_table
from fsbench.selection.contract import Selector


@dataclass(frozen=True)
class Inspection:
    digest: str
    files: Mapping[str, str | None]
    """The files that the plugin reads, with their digests, and those that it writes, with none."""
    named: tuple[str, ...]
    """The further files that its strings name. It may read them or write them."""
    location: str
    """A digest of where it lies, and of the absolute paths that it holds."""


def inspect_plugin(place: Workplace, pickled: bytes, given: Mapping[str, Any], probes: bool) -> Inspection:
    """Load a plugin under observation, and let it answer a small fixed problem."""
    observer, home = place.observer, Path.cwd()
    assert observer is not None
    plugin: Plugin = pickle.loads(pickled)
    with plugin.running():
        state = State([plugin, given])
        answer = _steady_answer(plugin, given) if probes else "no answer"
        modules = state.modules | observer.imported
        files, outputs = _files_used(observer, modules, home)
        code = [home / name for name in files if name.endswith(".py")]
        modules |= {one.module for file in code for one in syntax_of(file).imports if not one.level}
        libraries = library_versions(modules)
    named = tuple(str(file) for file in state.files if can_be_input(file.absolute()))
    # Code is known by its content alone, so that a plugin's file can be renamed.
    contents = sorted(("" if name.endswith(".py") else Path(name).name, one) for name, one in files.items())
    return Inspection(
        digest=digest(state.digest, contents, libraries, answer),
        files=files | dict.fromkeys(outputs),
        named=named,
        location=digest(plugin.origin, sorted(state.paths)),
    )


def _files_used(observer: Observer, modules: set[str], home: Path) -> tuple[dict[str, str], set[str]]:
    """Return the digest of each input, and the outputs. Imports that the probe did not reach count too."""
    outputs = observer.written | observer.rewritten
    outputs |= {name for name in observer.read if not (home / name).exists()}
    found = [home / name for name in observer.read.keys() - outputs]
    found += [file for module in filter(is_user_module, modules) for file in module_files(module)]
    inputs = with_user_imports(file.absolute() for file in found if can_be_input(file.absolute()))
    names = {short_name(file, home) for file in inputs} - outputs
    return {name: observer.read.get(name) or file_digest(home / name) for name in names}, outputs


def _steady_answer(plugin: Plugin, given: Mapping[str, Any]) -> str:
    """An answer that is left to chance would make the plugin stale in every run, so it does not count."""
    answers = set()
    for _ in range(2):
        try:
            answers.add(digest(*map(_rounded, _answer(plugin, given))))
        except Exception as error:
            answers.add(type(error).__name__)
    return answers.pop() if len(answers) == 1 else "no steady answer"


def _answer(plugin: Plugin, given: Mapping[str, Any]) -> list[Any]:
    X, y = sample_table()
    if isinstance(plugin, Selector):
        targets = {"classification": y, "regression": y + X[:, 0]}
        rankings = [sample_ranking(plugin, {}, X, targets[task], k=5) for task in plugin.tasks]
        return [ranking.order if ranking.scores is None else ranking.scores for ranking in rankings]
    if isinstance(plugin, Learner):
        target = y if isinstance(plugin, Classifier) else y + X[:, 0]
        problem = Problem(X_train=X[:40], y_train=target[:40], X_test=X[40:], sizes=np.array([1, 12]))
        predictions = plugin.predict(problem)
        return [predictions.values, 0 if predictions.scores is None else predictions.scores]
    assert isinstance(plugin, Extractor)
    shapes = np.random.default_rng(0).normal(size=(10, 128, 3))
    return [features_of(Clouds.of(list(shapes), np.arange(10) % 2), plugin, given, None).X]


def _rounded(values: Any) -> Floats:
    """Keep few enough digits that they do not depend on the processor."""
    numbers = np.asarray(values, dtype=np.float64)
    largest = np.abs(numbers[np.isfinite(numbers)]).max(initial=0) or 1.0
    rounded: Floats = np.round(np.append(numbers / largest, np.log(largest)), 4)
    return rounded + 0.0  # The sum turns -0.0 into 0.0.
