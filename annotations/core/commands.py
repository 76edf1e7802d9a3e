"""What all of the site's commands have in common: set-up on first use, tables or JSON, and one-line refusals."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from django.core.management import BaseCommand, CommandParser
from django.db import OperationalError
from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from analysis.audio.errors import UnreadableAudio
from annotations.core.database import prepare_site
from annotations.core.errors import Refused, Unavailable, unexpected
from annotations.core.patience import taking_long
from annotations.core.processes import usable_cores

Item = TypeVar("Item")


def add_channel(parser: CommandParser) -> None:
    parser.add_argument("--channel", type=int, default=1, metavar="N", help="counted from 1; default 1")


def add_workers(parser: CommandParser, what: str = "the most recordings to work on at once") -> None:
    def count(text: str) -> int:
        if not text.isdecimal() or not 1 <= int(text) <= 256:
            raise argparse.ArgumentTypeError("give a number from 1 to 256")
        return int(text)

    cores = usable_cores()
    parser.add_argument("--workers", type=count, default=cores, metavar="N", help=f"{what}; default {cores} here")


def progress_bar(*, own_estimate: bool = False) -> Progress:
    """A progress bar on standard error. With `own_estimate`, it leaves the time left to the caller's description."""
    console, columns = Console(stderr=True), Progress.get_default_columns()[: -1 if own_estimate else None]
    return Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)


class SiteCommand(BaseCommand):
    """A command of the site.

    Subclasses implement `run`, whose result `--json` prints, and `show`, which prints it for people.
    """

    needs_database = True
    requires_system_checks = []
    suppressed_base_arguments = {"--version", "--verbosity", "--settings", "--pythonpath", "--traceback"}

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--json", action="store_true", help="print the result as JSON, and nothing else")
        return parser

    def run(self, **options: Any) -> Any:
        raise NotImplementedError

    def show(self, result: Any) -> None:
        """Print the result for people."""

    def handle(self, *args: Any, **options: Any) -> None:
        self.refused = False
        with self.refusing(), taking_long():
            if self.needs_database:
                prepare_site()
            result = self.run(**options)
            if result is not None and options["json"]:
                self.stdout.write(json.dumps(result, allow_nan=False))
            elif result is not None:
                self.show(result)
        if self.refused:
            sys.exit(1)

    def refuse(self, cause: object, name: object = "") -> None:
        """Name an input and what is wrong with it. The command goes on, and exits with 1."""
        self.refused = True
        self.stderr.write(" ".join(f"{name}: {cause}".splitlines()) if name else " ".join(str(cause).split()))

    @contextmanager
    def refusing(self, name: Path | str = "") -> Iterator[None]:
        """Turn a failure on one input into one line."""
        try:
            yield
        except (Refused, Unavailable, UnreadableAudio) as error:
            self.refuse(error, name)
        except OperationalError as error:
            self.refuse(f"The database failed: {error}", name)
        except OSError as error:
            self.refuse(error.strerror or error, name or error.filename or "")
        except Exception as error:
            if not name:
                raise
            self.refuse(unexpected(error), name)

    def tracked(self, items: Iterable[Item], description: str) -> Iterable[Item]:
        """The items, with a progress bar where a person is watching."""
        with progress_bar() as bar:
            yield from bar.track(items, description=description)

    @contextmanager
    def progress(self, description: str) -> Iterator[Callable[[float, float], None]]:
        """A progress bar, and the function that tells it the steps done and the steps in all."""
        with progress_bar() as bar:
            task = bar.add_task(description)
            yield lambda done, steps: bar.update(task, completed=done, total=steps)

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
        if title:
            self.stdout.write(title)
        table = Table(box=box.SIMPLE_HEAD, show_edge=False)
        for heading in headings:
            table.add_column(heading, overflow="fold")
        for row in rows:
            table.add_row(*map(str, row))
        console = Console(markup=False, emoji=False, highlight=False, width=None if self.stdout.isatty() else 1000)
        with console.capture() as captured:
            console.print(table)
        self.stdout.write("\n".join(line.rstrip() for line in captured.get().splitlines()))
