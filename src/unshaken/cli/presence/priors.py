"""`unshaken presence priors`: starting rates from several sites."""

from pathlib import Path

import click

from unshaken.cli import terminal
from unshaken.cli.options import PATH, check_outputs, out_option
from unshaken.core.wording import duration, number


def _counts(_: click.Context, __: click.Parameter, rows: tuple[str, ...]) -> list[list[float]]:
    try:
        counts = [[float(cell) for cell in row.split(",")] for row in rows]
    except ValueError:
        raise click.BadParameter("give numbers between commas, such as 1000,2") from None
    if len(set(map(len, counts))) > 1:
        raise click.BadParameter("every site needs the same number of categories")
    return counts


@click.command("priors")
@click.argument("models", metavar="[MODEL]...", nargs=-1, type=PATH)
@out_option("Write the priors, for `presence learn --priors`.")
@click.option(
    "--counts",
    multiple=True,
    callback=_counts,
    metavar="N,...",
    help="One site's count of each category, in place of models. Repeatable.",
)
@terminal.json_option
def command(
    models: tuple[Path, ...], out: Path | None, counts: list[list[float]], as_json: bool
) -> None:
    """Find the starting rates that suit several sites best.

    Each MODEL comes from `presence locate --learnt`.
    """
    from unshaken import presence
    from unshaken.presence.rates import DEFAULT_PRIORS

    if bool(models) == bool(counts) or (counts and out):
        raise click.UsageError("give models and perhaps --out, or else --counts for each site")
    if counts:
        alpha = presence.best_dirichlet(counts)
        text = f"Dirichlet prior: {', '.join(number(value, 4) for value in alpha)}"
        terminal.emit({"alpha": alpha}, lambda: terminal.line(text), as_json=as_json)
        return
    check_outputs([out], models)
    priors = presence.best_priors(map(presence.load, models))
    if out:
        priors.save(out)

    def show() -> None:
        rows = [
            (
                kind,
                rate,
                f"every {duration(1 + no / yes)}",
                f"{number(yes, 2)} events",
                "too little use; default"
                if (yes, no) == DEFAULT_PRIORS.laws[kind][rate]
                else "the sites",
            )
            for kind, laws in priors.laws.items()
            for rate, (yes, no) in laws.items()
        ]
        terminal.table(("kind", "rate", "expected", "worth", "from"), rows)

    terminal.emit({"priors": priors.laws, "out": out}, show, as_json=as_json, written=[out])
