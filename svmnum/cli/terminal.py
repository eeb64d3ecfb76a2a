"""Writing to the terminal. Results go to standard output; notes, errors and progress go to standard error."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from derivations.printable import printable

if TYPE_CHECKING:
    from rich.console import Console

_WIDTH_IN_A_PIPE = 200


def tell(message: str) -> None:
    """Print a note or an error on standard error, as it is."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def console(stderr: bool = False) -> Console:
    """A rich console that takes no string for markup; style with `rich.text.Text`, and make users' text printable."""
    from rich.console import Console

    class PipeAwareConsole(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit with status 1, which here means a failed check

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _WIDTH_IN_A_PIPE
    return PipeAwareConsole(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


@contextmanager
def progress(description: str) -> Iterator[Callable[[float], None]]:
    """Show that work is going on, on a terminal only, and wipe the display afterwards.

    Yields a function that takes the share done, from 0 to 1. Until it is called, the bar only pulses.
    """
    if not sys.stderr.isatty():
        yield lambda share_done: None
        return
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(20), TimeElapsedColumn()
    # Lines printed meanwhile appear above the bar, but must not be moved from a redirected stdout to the terminal.
    with Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(printable(description), total=None)
        yield lambda share_done: bar.update(task, total=1, completed=min(share_done, 0.99))


def print_table(rows: Sequence[tuple[object, object]]) -> None:
    """Print names and values in two columns. Nothing is cut or folded, so that the lines can be searched."""
    from rich.cells import cell_len

    names = [printable(name) for name, _ in rows]
    width = min(max(map(cell_len, names)), 40)
    for name, (_, value) in zip(names, rows, strict=True):
        print(f"{name}{' ' * (width - cell_len(name))}  {printable(value)}")
