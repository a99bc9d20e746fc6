from fsbench.clouds.network_extractor import network
from fsbench.clouds.training.backend import Backend
from fsbench.clouds.training.recipe import Recipe


@network(
    name="curvenet",
    citation="Xiang et al. 2021, Walk in the Cloud",
    recipe=Recipe(epochs=200, rate=0.1, stretch=(2 / 3, 3 / 2), clip=1),
)
def curvenet() -> Backend:
    """2048 features from learnt walks over the surface. Needs torch."""
    from fsbench_plugins.extractors.networks.backend import TorchBackend
    from fsbench_plugins.extractors.networks.curvenet import CurveNet

    return TorchBackend(CurveNet)
