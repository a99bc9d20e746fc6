from fsbench.clouds.network_extractor import Recipe, network


@network(name="3dmedpt", citation="Yu et al. 2021, 3D Medical Point Transformer")
def medpt() -> Recipe:
    """512 features from local and global attention over normals. Needs torch."""
    return Recipe(
        "fsbench_plugins.extractors.networks.medpt:MedPT", epochs=250, rate=0.01, stretch=(0.8, 1.2)
    )
