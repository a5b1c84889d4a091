"""The `pairrank` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import click

from pairrank.cli.app import app
from pairrank.cli.compare import compare
from pairrank.cli.console import Commands
from pairrank.cli.judges import judges
from pairrank.cli.rank import rank
from pairrank.cli.report import report
from pairrank.cli.simulate import simulate
from pairrank.cli.study import study
from pairrank.cli.versus import versus
from pairrank.version import __version__


@click.group(
    cls=Commands,
    commands=[rank, versus, judges, compare, report, simulate, study, app],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="pairrank")
def main() -> None:
    """Turn "A is better than B" into a ranking.

    \b
    Example:
      pairrank rank votes.csv
    """
