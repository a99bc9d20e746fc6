from fsbench.clouds.network_extractor import Recipe, network


@network(name="dgcnn", citation="Wang et al. 2019, Dynamic Graph CNN for Learning on Point Clouds")
def dgcnn() -> Recipe:
    """512 features from edge convolutions over nearest neighbours in feature space. Needs torch."""
    return Recipe(
        "fsbench_plugins.extractors.networks.dgcnn:DGCNN", epochs=250, rate=0.1, stretch=(2 / 3, 3 / 2)
    )
