"""The format of a study file."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources

from fsbench.core.names import canonical
from fsbench.data.dataset import About


@dataclass(frozen=True, kw_only=True)
class Claim:
    text: str
    test: str = ""
    """A key of `claims.TESTS`, or empty if no record can decide the claim."""
    reading: str = ""
    """How we read the claim, or why it cannot be tested."""
    selector: str
    others: Sequence[str]
    data_sets: Sequence[str]
    classifier: str = ""
    """Empty for every classifier."""
    extractor: str = ""
    """A regular expression that the name of a row's extractor must contain."""
    tolerance: float = 0
    """In points of accuracy."""
    figures: Mapping[str, float] = field(default_factory=dict)
    shares: Sequence[float] = (0, 1)
    ranges: Mapping[str, Mapping[str, Sequence[float]]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Network:
    """The network whose features of a point-cloud set the paper selects among."""

    name: str
    extractor: str
    """A regular expression that the name of a row's extractor must contain."""
    training: str
    """How the network's authors train it, in a sentence or two."""


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str
    title: str
    citation: str
    selector: str
    rivals: Sequence[str]
    data_sets: Sequence[str]
    axes: Sequence[str]
    """The two parameters of the heat map."""
    caveats: Sequence[str]
    claims: Sequence[Claim]
    networks: Mapping[str, Network] = field(default_factory=dict)
    """By data set."""

    def network_of(self, about: About) -> Network | None:
        named = (one for name, one in self.networks.items() if canonical(name) == canonical(about.name))
        return next(named, None)

    def has_papers_features(self, about: About) -> bool:
        network = self.network_of(about)
        return bool(network and re.search(network.extractor, about.extractor))


def studies() -> list[Study]:
    files = sorted((resources.files("fsbench_datasets") / "studies").iterdir(), key=lambda file: file.name)
    found = []
    for file in (file for file in files if file.name.endswith(".toml")):
        fields = tomllib.loads(file.read_text(encoding="utf-8"))
        defaults = {
            "selector": fields["selector"],
            "others": fields["rivals"],
            "data_sets": fields["data_sets"],
        }
        claims = [Claim(**defaults | claim) for claim in fields.pop("claims")]
        networks = {name: Network(**network) for name, network in fields.pop("networks", {}).items()}
        found.append(Study(name=file.name.removesuffix(".toml"), claims=claims, networks=networks, **fields))
    return found
