"""`fsbench extract`"""

from pathlib import Path

import click

from fsbench.cli.progress import notice, progress_bar
from fsbench.cli.stopping import stopping


@click.command("extract")
@click.argument("dataset")
@click.option("--extractor", "-e", metavar="SPEC", help="Such as dgcnn:weights=FILE. Default: geometry.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Also write them to this .npz.")
@click.option("--force", is_flag=True, help="Let --out replace a file.")
@click.option("--device", type=click.Choice(["cpu", "cuda", "mps"]), default="cpu", help="For networks.")
@click.option("--jobs", "-j", type=click.IntRange(1), help="Shapes at a time. Default: one per core.")
@click.option("--plugin", "plugins", multiple=True, metavar="FILE.py", help="A file with your own extractor.")
@click.option("--fresh", is_flag=True, help="Extract again, whatever is in the cache.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="For each shape, with your own extractor.  [default: 3600]",
)
def command(
    dataset: str,
    extractor: str | None,
    out: Path | None,
    force: bool,
    device: str,
    jobs: int | None,
    plugins: tuple[str, ...],
    fresh: bool,
    timeout: float | None,
) -> None:
    """Extract features from point clouds, and cache them.

    DATASET is a name from `fsbench list`, or a folder or archive of shapes. The same command resumes.
    """
    from fsbench.clouds.export import write_features
    from fsbench.clouds.sources import find_clouds
    from fsbench.running.extraction import extract_guarded
    from fsbench.running.guarded import guarding
    from fsbench.running.machine import cores
    from fsbench.running.request import DEFAULT_TIMEOUT

    if out and out.suffix != ".npz":
        raise click.BadParameter("The name must end in .npz.", param_hint="--out")
    if out and out.exists() and not force:
        raise click.BadParameter(f"{out} exists. Add --force to replace it.", param_hint="--out")
    with stopping("The same command resumes."), guarding(timeout or DEFAULT_TIMEOUT) as guarded:
        registry = guarded.registry(plugins).reported(notice)
        clouds = find_clouds(dataset, registry, guarded.load)
        options = {"device": device, "jobs": jobs or cores(), "fresh": fresh}
        with progress_bar(f"Extracting {clouds.about.name}") as progress:
            data = extract_guarded(clouds, extractor, registry, guarded, progress, **options)
    for note in data.notes:
        notice(note)
    if out:
        write_features(out, data, clouds)
    rows, columns = data.X.shape
    click.echo(
        f"{data.about.title}: {rows:,} shapes in {len(data.classes)} classes, {columns:,} features, "
        + (f"written to {out}." if out else "in the cache.")
    )
