"""From point clouds to a table of features, cached in blocks so that an interrupted extraction resumes."""

from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fsbench.clouds.extractor import Encode, Encoder, Extractor
from fsbench.clouds.shapes import Clouds
from fsbench.core.arrays import Floats, digest
from fsbench.core.errors import ContractError, InputError
from fsbench.core.storage import cache_folder, load_arrays, save_arrays
from fsbench.data.dataset import Dataset
from fsbench.data.validation import check_size
from fsbench.registry.catalog import Registry
from fsbench.registry.fingerprint import fingerprint
from fsbench.registry.parameters import parse_spec

BLOCK = 256


def extract(clouds: Clouds, spec: str | None, registry: Registry, **options: Any) -> Dataset:
    """Extract in this process. Only a built-in extractor's features are cached; see `features_of`."""
    extractor, given = find_extractor(spec, registry)
    code = fingerprint(extractor.module) if extractor.is_built_in else None
    return features_of(clouds, extractor, given, code, **options)


def find_extractor(spec: str | None, registry: Registry) -> tuple[Extractor, dict[str, Any]]:
    """Read a `spec` like `dgcnn:weights=FILE`. None means the default extractor."""
    default = next(plugin for plugin in registry.all(Extractor) if plugin.default)
    name, given = parse_spec(spec or default.name)
    return registry.find(Extractor, name), given


def features_of(
    clouds: Clouds,
    extractor: Extractor,
    given: Mapping[str, Any],
    code: str | None,
    *,
    device: str = "cpu",
    jobs: int = 1,
    fresh: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Dataset:
    """Return the features of every shape. They are cached under `code`, the extractor's version, if given.

    `progress` gets the shapes done and their total, and is not called if all are in the cache.
    """
    prepared = extractor.set_up(clouds, given)
    recipes = [digest(clouds.digest, extractor.name, code, encoder.identity) for encoder in prepared.encoders]
    distinct = dict(zip(recipes, prepared.encoders, strict=True))
    rows = len(clouds.y)
    matrices = {}
    for turn, (recipe, encoder) in enumerate(distinct.items()):
        folder = cache_folder() / "features" / recipe if code else None
        if folder and fresh:
            # All at once, so that an interrupted extraction cannot leave old blocks beside new ones.
            for start in range(0, rows, BLOCK):
                (folder / f"{start}.npz").unlink(missing_ok=True)
        blocks = [_cached(folder, start) for start in range(0, rows, BLOCK)]
        done = turn * rows + sum(len(block) for block in blocks if block is not None)
        steps = _complete(blocks, clouds, extractor.name, encoder, folder, device, jobs)
        with extractor.running(), closing(steps):
            for count in steps:
                done += count
                if progress:
                    progress(done, rows * len(distinct))
        matrices[recipe] = np.concatenate(blocks, dtype=np.float64)  # type: ignore[arg-type]
    if len({matrix.shape for matrix in matrices.values()}) > 1:
        raise ContractError(f"The extractor {extractor.name} must give every fold as many features.")
    return Dataset(
        X=matrices[recipes[0]],
        y=clouds.y,
        classes=clouds.classes,
        groups=clouds.groups,
        folds=clouds.fixed_folds if prepared.per_fold else clouds.folds,
        fold_features=tuple(matrices[recipe] for recipe in recipes) if prepared.per_fold else (),
        about=replace(clouds.about, extractor=prepared.label),
        notes=clouds.notes + prepared.notes,
        # Of other extractors, nothing but the features themselves says for sure what they are.
        recipe=digest(recipes) if extractor.is_built_in else "",
    )


def _cached(folder: Path | None, start: int) -> Floats | None:
    stored = load_arrays(folder / f"{start}.npz") if folder else None
    return stored.get("X") if stored else None


def _complete(
    blocks: list[Floats | None],
    clouds: Clouds,
    name: str,
    encoder: Encoder,
    folder: Path | None,
    device: str,
    jobs: int,
) -> Generator[int, None, None]:
    """Compute and store the missing blocks, yielding the number of shapes that each step finished."""
    if not (missing := [index for index, block in enumerate(blocks) if block is None]):
        return
    yield 0
    total = len(clouds.points)
    with _blamed(name, "while getting ready"):
        encode = encoder.load(device)
    width = next((block.shape[1] for block in blocks if block is not None), None)
    # One thread per shape, so that no sum's order depends on `jobs`.
    with threadpool_limits(1), _threads(jobs) as pool:
        for index in missing:
            rows = range(index * BLOCK, min((index + 1) * BLOCK, total))
            block = []
            for row, features in zip(rows, pool.map(partial(_row, clouds, name, encode), rows), strict=True):
                width = width or len(features)
                check_size(total, width)
                if len(features) != width:
                    raise ContractError(
                        f"The extractor {name} gave {len(features)} features for {clouds.names[row]}, "
                        f"but {width} for other shapes."
                    )
                block.append(features)
                yield 1
            blocks[index] = np.stack(block)
            if folder:
                save_arrays(folder / f"{rows.start}.npz", {"X": blocks[index]})


@contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """After an error or Ctrl-C, the shapes that are still waiting are dropped."""
    pool = ThreadPoolExecutor(max(count, 1))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _row(clouds: Clouds, name: str, encode: Encode, row: int) -> Floats:
    with _blamed(name, f"on {clouds.names[row]}"):
        features = np.ravel(encode(clouds.points[row]))
    if features.dtype.kind not in "biuf" or not features.size or not np.isfinite(features).all():
        raise ContractError(
            f"The extractor {name} must return finite numbers, but for {clouds.names[row]} "
            f"it returned {np.array2string(features, threshold=8)}."
        )
    return features


@contextmanager
def _blamed(name: str, when: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise ContractError(f"The extractor {name} failed {when}: {type(error).__name__}: {error}") from error
