from fsbench.clouds.network_extractor import network
from fsbench.clouds.training.backend import Backend
from fsbench.clouds.training.recipe import Recipe


@network(
    name="3dmedpt",
    citation="Yu et al. 2021, 3D Medical Point Transformer",
    recipe=Recipe(epochs=250, rate=0.01, stretch=(0.8, 1.2)),
)
def medpt() -> Backend:
    """512 features from local and global attention over normals. Needs torch."""
    from fsbench_plugins.extractors.networks.backend import TorchBackend
    from fsbench_plugins.extractors.networks.medpt import MedPT

    return TorchBackend(MedPT)
