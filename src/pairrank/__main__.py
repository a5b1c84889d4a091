"""The start of the `pairrank` command, and of `python -m pairrank`."""

import atexit
import gc
import os

from pairrank.cli import main


def run() -> None:
    """Run the command in a process that is its own."""
    # Imports make a great many lasting objects. Searching them for cycles, then and at exit, slows a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if (limit := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(limit):
        os.environ.setdefault("POLARS_MAX_THREADS", limit)
    # On Windows, Click would expand even a quoted pattern into several arguments.
    main(prog_name="pairrank", windows_expand_args=False)


if __name__ == "__main__":
    run()
