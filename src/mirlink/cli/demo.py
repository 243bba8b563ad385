"""`mirlink demo`."""

import click


@click.command("demo")
def command() -> None:
    """Predict and validate on synthetic data, offline."""
    import mirlink

    data = mirlink.synthetic()
    click.echo(f"Synthetic data with planted structure: {data}")

    # A well-studied disease, yet one with many candidates left.
    disease = data.diseases[data.known.sum(axis=0).argsort(kind="stable")[-10]]
    candidates = mirlink.StackedRanker().fit(data).rank(disease, top=5)
    click.echo(f"\nNew candidates for {disease}:")
    click.echo(candidates[["rank", "mirna", "score"]].to_string(index=False, float_format="%.3f"))

    click.echo("\nStrict 5-fold validation. Popularity only counts each name's known pairs:")
    models = [mirlink.StackedRanker(), mirlink.L1Graph(), mirlink.NSEMDA()]
    summary = mirlink.compare(models, data, mirlink.KFold(5)).summary().query("pairs == 'all'")
    figures = summary[["model", "auc_global", "auc_local", "average_precision"]]
    click.echo(figures.to_string(index=False, float_format="%.3f"))

    click.echo("\nFor real data: mirlink predict --help")
