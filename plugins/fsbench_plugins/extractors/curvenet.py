from fsbench.clouds.network_extractor import Recipe, network


@network(name="curvenet", citation="Xiang et al. 2021, Walk in the Cloud")
def curvenet() -> Recipe:
    """2048 features from learnt walks over the surface. Needs torch."""
    return Recipe(
        "fsbench_plugins.extractors.networks.curvenet:CurveNet",
        epochs=200,
        rate=0.1,
        stretch=(2 / 3, 3 / 2),
        clip=1,
    )
