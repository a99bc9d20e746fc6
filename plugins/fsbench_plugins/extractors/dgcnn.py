from fsbench.clouds.network_extractor import network
from fsbench.clouds.training.backend import Backend
from fsbench.clouds.training.recipe import Recipe


@network(
    name="dgcnn",
    citation="Wang et al. 2019, Dynamic Graph CNN for Learning on Point Clouds",
    recipe=Recipe(epochs=250, rate=0.1, stretch=(2 / 3, 3 / 2)),
)
def dgcnn() -> Backend:
    """512 features from edge convolutions over nearest neighbours in feature space. Needs torch."""
    from fsbench_plugins.extractors.networks.backend import TorchBackend
    from fsbench_plugins.extractors.networks.dgcnn import DGCNN

    return TorchBackend(DGCNN)
