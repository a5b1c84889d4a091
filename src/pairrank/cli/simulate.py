"""`pairrank simulate`."""

from pathlib import Path
from typing import Any

import click

from pairrank.cli.methods import seed_option
from pairrank.cli.output import check_output, emit, output_option
from pairrank.errors import InputError


@click.command(context_settings={"show_default": True})
@click.option("--items", default=20, help="How many items.")
@click.option("--judges", default=10, help="How many judges, noisy ones included.")
@click.option("--votes-per-judge", default=30, help="How many random pairs each judge votes on.")
@click.option("--spread", default=1.5, help="The standard deviation of the true scores, in log-odds.")
@click.option("--tiers", type=int, help="Put the items into this many tiers of equal scores.")
@click.option("--noise", default=1.0, help="The scale of the judges' errors; at 0 the better item always wins.")
@click.option("--noisy-judges", default=0, help="How many of the judges toss a coin.")
@click.option("--camps", default=1, help="How many camps of unrelated taste the judges form.")
@click.option("--ties", default=0.0, help="The share of votes that are ties.")
@seed_option
@click.option("--truth", type=click.Path(path_type=Path), help="Also write the true scores to this CSV file.")
@output_option
def simulate(truth: Path | None, output: Path | None, **settings: Any) -> None:
    """Write simulated votes with a known true order, as CSV.

    \b
    Examples:
      pairrank simulate --items 60 --judges 40 -o votes.csv --truth truth.csv
      pairrank simulate --camps 2 | pairrank rank - --method crowd
    """
    from pairrank import simulation

    check_output(output)
    check_output(truth)
    if output and truth and output.resolve() == truth.resolve():
        raise InputError("-o and --truth name the same file. Give each its own.")
    result = simulation.simulate(**settings)
    if truth is not None:
        emit(result.truth.write_csv(), truth)
    emit(result.votes.write_csv(), output)
