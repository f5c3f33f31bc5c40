"""The options that the diagnose commands share."""

import click

from unshaken.cli.options import PATH, method_option, seed_option, stacked

folder_argument = click.argument("folder", metavar="DIR", type=PATH)
modality_option = click.option(
    "--modality",
    type=click.Choice(["sound", "photo"], case_sensitive=False),
    help="Use only sound and vibration, or only photographs.",
)
# `method`, `encoder` and `seed`, as `diagnose.fit` takes them.
method_options = stacked(
    method_option("the DQN and the prototypical network, and needs torch"),
    click.option(
        "--encoder", metavar="NAME", help="A timm model for photographs, by name or folder."
    ),
    seed_option,
)
