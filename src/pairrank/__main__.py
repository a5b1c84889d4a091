"""The start of the `pairrank` command, and of `python -m pairrank`."""

import atexit
import gc

from pairrank.cli import main


def run() -> None:
    """Run the command in a process that is its own."""
    # Imports make a great many lasting objects. Searching them for cycles, then and at exit, slows a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    main(prog_name="pairrank")


if __name__ == "__main__":
    run()
