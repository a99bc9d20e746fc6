"""Extracting features, in a worker unless the extractor is built in."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from fsbench.clouds.extractor import Extractor
from fsbench.clouds.features import extract, features_of, find_extractor
from fsbench.clouds.shapes import Clouds
from fsbench.core.arrays import digest
from fsbench.core.storage import cache_folder
from fsbench.data.dataset import Dataset
from fsbench.registry.catalog import Registry
from fsbench.registry.observer import FileUse
from fsbench.running.guarded import Guarded, pickling_fault, result_of
from fsbench.running.request import Progress
from fsbench.running.versions import Versions
from fsbench.running.workers.job import Workplace


def extract_guarded(
    clouds: Clouds, spec: str | None, registry: Registry, guarded: Guarded, progress: Progress, **options: Any
) -> Dataset:
    """Return the features of every shape. The timeout holds for each, and `options` go to `features_of`."""
    extractor, given = find_extractor(spec, registry)
    if extractor.is_built_in or pickling_fault(extractor):
        return extract(clouds, spec, registry, progress=progress, **options)
    version = Versions(guarded, cache_folder() / "features").with_parameters(extractor, given)
    version.watch_named_files()

    def listen(message: Any) -> None:
        if isinstance(message, FileUse):
            version.listen(message)
        else:
            progress(*message)

    work = partial(_extract, clouds, extractor, given, digest(version.code, version.location), options)
    outcome = guarded.run(extractor.origin, work, listen, files=version.files)
    data: Dataset = result_of(outcome, f"The extractor {extractor.name}")
    return data


def _extract(
    clouds: Clouds,
    extractor: Extractor,
    given: Mapping[str, Any],
    code: str,
    options: Mapping[str, Any],
    place: Workplace,
) -> Dataset:
    return features_of(clouds, extractor, given, code, progress=place.tell, **options)
