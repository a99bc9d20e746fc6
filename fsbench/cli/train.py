"""`fsbench train`"""

from pathlib import Path

import click

from fsbench.cli.progress import notice, progress_bar
from fsbench.core.errors import InputError


@click.command("train")
@click.argument("network")
@click.argument("dataset")
@click.option(
    "--out", "-o", type=click.Path(dir_okay=False, path_type=Path), help="[default: NETWORK-DATASET.npz]"
)
@click.option(
    "--recipe",
    type=click.Choice(["quick", "growing", "authors"]),
    help="quick is a short one, growing gets the most from an hour or two, and authors is for a GPU.  "
    "[default: quick; with --rate, authors]",
)
@click.option("--balanced", is_flag=True, help="Draw every class equally often. It helps if one is rare.")
@click.option("--epochs", type=click.IntRange(1), help="[default: the recipe's]")
@click.option("--points", default=1024, show_default=True, help="Points per shape. Fewer train faster.")
@click.option("--batch", type=click.IntRange(2), default=32, show_default=True, help="Shapes per step.")
@click.option(
    "--rate", type=click.FloatRange(0, 100, min_open=True), help="Learning rate.  [default: the recipe's]"
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@click.option("--device", type=click.Choice(["cpu", "cuda", "mps"]), default="cpu", show_default=True)
@click.option("--compile", "compiled", is_flag=True, help="On CUDA, compile for minutes to train faster.")
@click.option("--jobs", "-j", type=click.IntRange(1), help="Threads.  [default: one per core]")
@click.option("--plugin", "plugins", multiple=True, metavar="FILE.py", help="Load data sets from this file.")
def command(
    network: str,
    dataset: str,
    out: Path | None,
    recipe: str | None,
    balanced: bool,
    epochs: int | None,
    points: int,
    batch: int,
    rate: float | None,
    seed: int,
    device: str,
    compiled: bool,
    jobs: int | None,
    plugins: tuple[str, ...],
) -> None:
    """Train a point-cloud network as a feature extractor.

    NETWORK is dgcnn, curvenet or 3dmedpt. DATASET is a name from `fsbench list`, or a folder or archive of
    shapes. Each fold gets its own model, whose epoch is picked on validation rows. The same command resumes.
    """
    from fsbench.clouds.extractor import Extractor
    from fsbench.clouds.network_extractor import NetworkExtractor
    from fsbench.clouds.sources import find_clouds
    from fsbench.clouds.training.job import train
    from fsbench.clouds.training.weights import Settings
    from fsbench.core.names import slug
    from fsbench.running.guarded import guarding

    with guarding() as guarded:
        registry = guarded.registry(plugins).reported(notice)
        chosen = registry.find(Extractor, network)
        if not isinstance(chosen, NetworkExtractor):
            networks = ", ".join(plugin.name for plugin in registry.all(NetworkExtractor))
            raise InputError(f"{chosen.name} needs no training. The networks are {networks}.")
        clouds = find_clouds(dataset, registry, guarded.load)
    # A rate that suits SGD would wreck AdamW, so a rate alone does not select it.
    recipe = recipe or ("authors" if rate else "quick")
    usual = chosen.recipes[recipe]
    settings = Settings(epochs or usual.epochs, points, batch, rate or usual.rate, seed, recipe, balanced)
    out = out or Path(f"{chosen.name}-{slug(clouds.about.name)}.npz")
    with progress_bar(f"Training {chosen.name}") as progress:
        weights = train(
            clouds,
            chosen,
            settings,
            out,
            device=device,
            threads=jobs,
            compiled=compiled,
            progress=progress,
            report=notice,
        )
    for number, model in enumerate(weights.models, 1):
        _, accuracy, balanced_accuracy = model.scores[model.epoch - 1]
        click.echo(
            f"Fold {number}: kept epoch {model.epoch} of {settings.epochs}, "
            f"with validation accuracy {accuracy:.1%}, balanced {balanced_accuracy:.1%}."
        )
    click.echo(f"The weights are in {out}. Use them with: --extractor {chosen.name}:weights={out}")
