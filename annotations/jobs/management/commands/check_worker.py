import socket
from typing import Any

from django.core.management import CommandParser

from annotations.core.commands import SiteCommand
from annotations.core.errors import Refused
from annotations.jobs.models import Queue, Worker


class Command(SiteCommand):
    help = "Exit with 0 if a worker for the queue is alive on this machine: a container's health check."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue", choices=Queue.values)

    def run(self, **options: Any) -> None:
        if not Worker.objects.alive().filter(queue=options["queue"], name__startswith=f"{socket.gethostname()}:"):
            raise Refused(f"No {options['queue']} worker on this machine has reported lately.")
