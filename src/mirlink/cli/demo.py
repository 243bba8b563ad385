"""`mirlink demo`."""

import click

from mirlink.cli.printing import print_table


@click.command("demo")
def command() -> None:
    """Predict and validate on synthetic data, offline."""
    import mirlink

    data = mirlink.synthetic()
    disease = data.diseases[data.known.sum(axis=0).argsort(kind="stable")[-10]]
    click.echo(f"Synthetic data with planted structure: {data}", err=True)

    click.echo(f"\nNew candidates for {disease}:", err=True)
    study = mirlink.case_study(mirlink.StackedRanker(), data, disease, top=5, include_implied=False)
    print_table(study.candidates.drop(columns="known_via").round(3), None, False)

    click.echo("\nStrict 5-fold validation, beside simply counting each name's known pairs:", err=True)
    models = [mirlink.StackedRanker(), mirlink.L1Graph(), mirlink.NSEMDA()]
    summary = mirlink.compare(models, data, mirlink.KFold(5)).summary().query("pairs == 'all'")
    print_table(summary[["model", "auc_global", "auc_local", "average_precision"]].round(3), None, False)

    click.echo("\nFor real data: mirlink predict --help", err=True)
