"""`python -m pairrank`."""

from pairrank.cli import main

main(prog_name="pairrank")
