"""The commands. Each imports what it needs when it runs, which keeps --help quick."""

from collections.abc import Callable

from cyclopts import App

from featsift._version import __version__
from featsift.cli.choosing import compare, rank, select
from featsift.cli.using import apply, drift

app = App(
    name="featsift",
    help="Which columns matter, how sure that is, and what is lost by dropping the rest.",
    version=__version__,
    help_format="plaintext",
)


def methods() -> None:
    """List the scores, and what each can take."""
    from featsift.cli.printing import show_methods
    from featsift.search.catalogue import method_table

    show_methods(method_table())


COMMANDS: list[Callable[..., None]] = [select, rank, compare, apply, drift, methods]
for place, command in enumerate(COMMANDS):
    app.command(command, sort_key=place)
