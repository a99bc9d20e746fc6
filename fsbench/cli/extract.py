"""`fsbench extract`"""

from pathlib import Path

import click

from fsbench.cli.progress import notice, progress_bar


@click.command("extract")
@click.argument("dataset")
@click.option("--extractor", "-e", metavar="SPEC", help="Such as dgcnn:weights=FILE. Default: geometry.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Also write them to this .npz.")
@click.option("--force", is_flag=True, help="Let --out replace a file.")
@click.option("--device", type=click.Choice(["cpu", "cuda", "mps"]), default="cpu", help="For networks.")
@click.option("--jobs", "-j", type=click.IntRange(1), help="Shapes at a time. Default: one per core.")
@click.option("--plugin", "plugins", multiple=True, metavar="FILE.py", help="A file with your own extractor.")
def command(
    dataset: str,
    extractor: str | None,
    out: Path | None,
    force: bool,
    device: str,
    jobs: int | None,
    plugins: tuple[str, ...],
) -> None:
    """Extract features from point clouds, and cache them.

    DATASET is a name from `fsbench list`, or a folder or archive of shapes. The same command resumes.
    """
    from fsbench.clouds.export import write_features
    from fsbench.clouds.features import extract
    from fsbench.clouds.sources import find_clouds
    from fsbench.registry.catalog import Registry
    from fsbench.running.machine import cores

    if out and out.suffix != ".npz":
        raise click.BadParameter("The name must end in .npz.", param_hint="--out")
    if out and out.exists() and not force:
        raise click.BadParameter(f"{out} exists. Add --force to replace it.", param_hint="--out")
    registry = Registry(plugins).reported(notice)
    clouds = find_clouds(dataset, registry)
    with progress_bar(f"Extracting {clouds.about.name}") as progress:
        data = extract(clouds, extractor, registry, device=device, jobs=jobs or cores(), progress=progress)
    for note in data.notes:
        notice(note)
    if out:
        write_features(out, data, clouds)
    rows, columns = data.X.shape
    click.echo(
        f"{data.about.title}: {rows:,} shapes in {len(data.classes)} classes, {columns:,} features, "
        + (f"written to {out}." if out else "in the cache.")
    )
