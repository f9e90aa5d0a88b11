"""The `featsift` command."""

import os
import sys
import threading
from collections.abc import Sequence

from featsift.cli.terminal import say, suit_console
from featsift.errors import InputError
from featsift.parallel import WAKE_SECONDS

BAD_INPUT, INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command and exit.

    The work runs on a thread of its own, so that Ctrl-C is heard inside a long compiled call.
    """
    outcome: list[int] = []
    worker = threading.Thread(target=lambda: outcome.append(run(arguments)), daemon=True)
    try:
        worker.start()
        while worker.is_alive():
            worker.join(WAKE_SECONDS)
    except KeyboardInterrupt:
        import atexit

        print("\nStopped.", file=sys.stderr, flush=True)
        # An orderly exit would wait for compiled code, so only the clean-up of files is run.
        atexit._run_exitfuncs()
        os._exit(INTERRUPTED)
    sys.exit(outcome[0] if outcome else 1)


def run(arguments: Sequence[str] | None = None) -> int:
    """Carry out a command line, and return its exit status."""
    from cyclopts import CycloptsError

    from featsift.cli.commands import app

    suit_console()
    try:
        app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
        sys.stdout.flush()
    except (InputError, CycloptsError) as error:
        say(f"featsift: {error}")
        return BAD_INPUT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
