import errno
import select
import signal
import socket
import sys
import tempfile
import time
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.management import CommandParser
from django.utils import timezone
from waitress.server import create_server

from annotations.core.commands import SiteCommand, add_workers
from annotations.core.database import prepare_site
from annotations.core.errors import Refused
from annotations.core.site_address import remember_if_shared
from annotations.exchange.models import Sample
from annotations.jobs.models import Job, Priority
from annotations.matching.requests import DESCRIBE
from annotations.people.links import first_admin_path
from annotations.recordings.changes import UPDATE_DERIVED
from orchive.server.connections import Connection
from orchive.server.lanes import Lanes
from orchive.supervisor import Supervisor

LONGEST_WAIT = timedelta(minutes=2)


class Command(SiteCommand):
    help = "Run the site and its workers until Ctrl-C."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default 8000; 0 takes any free port")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; default this machine only")
        parser.add_argument("--sample", action="store_true", help="add, once, a simulated collection and catalog")
        add_workers(parser, "the most bulk workers, while recordings wait")
        parser.add_argument("--no-workers", action="store_true", help="where `orchive worker` is run apart")

    def run(self, **options: Any) -> None:
        if options["host"] not in ("127.0.0.1", "localhost") and not settings.ORCHIVE_URL:
            raise Refused("To serve other machines, set ORCHIVE_URL to the address that people will use.")
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with listen(options["host"], options["port"]) as listener:
            remember_if_shared(options["host"])
            prepare_site()
            # Uploads wait in temporary files, and the system's folder for those is often small or in memory.
            (settings.ORCHIVE_HOME / "tmp").mkdir(exist_ok=True)
            tempfile.tempdir = str(settings.ORCHIVE_HOME / "tmp")
            with Supervisor(0 if options["no_workers"] else options["workers"]):
                if options["sample"]:
                    self.add_sample()
                server = web_server(listener)
                self.print_addresses(settings.ORCHIVE_URL or f"http://127.0.0.1:{listener.getsockname()[1]}")
                server.run()
        self.say("Orchive has stopped.")

    def add_sample(self) -> None:
        """Add the sample and wait for its catalog to be described, so that the very first box gets suggestions."""
        if Sample.objects.exists():
            return
        from annotations.exchange.sample import add_sample

        self.say("Making the simulated sample and compiling the analysis, on this first start only…")
        began = timezone.now()
        add_sample()
        since = Job.objects.filter(priority__lte=Priority.NEW, created_at__gte=began)
        while since.under_way(UPDATE_DERIVED, DESCRIBE) and timezone.now() - began < LONGEST_WAIT:
            time.sleep(0.2)

    def print_addresses(self, address: str) -> None:
        self.say(f"The site keeps its data in {settings.ORCHIVE_HOME}")
        if path := first_admin_path():
            self.say(f"Create the first admin with this link, which works once:\n  {address}{path}")
        self.say(f"Orchive is running at {address}/ (Ctrl-C stops it)")

    def say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()


def web_server(listener: socket.socket) -> Any:
    from orchive.wsgi import application

    # This server speaks no TLS, so an https address means a proxy in front, whether or not that says so in a header.
    scheme = urlsplit(settings.ORCHIVE_URL).scheme or "http"
    server: Any = create_server(
        application,
        sockets=[listener],
        _dispatcher=Lanes(),  # type: ignore[arg-type]
        url_scheme=scheme,
        clear_untrusted_proxy_headers=scheme != "https" and not settings.ALLAUTH_TRUSTED_PROXY_COUNT,
        # Windows has only select(), which takes 512 sockets.
        connection_limit=1000 if hasattr(select, "poll") else 500,
        asyncore_use_poll=True,
        # So a request is dropped if its sender has left before its turn, as after a quick pan.
        channel_request_lookahead=1,
        # Connection has limits of its own.
        max_request_body_size=sys.maxsize,
        ident="",
    )
    server.channel_class = Connection
    return server


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise Refused(f"There is no port {port}. Choose one from 1 to 65535.")
    try:
        return socket.create_server((host, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Refused(f"Port {port} is in use. Stop what is using it, or choose another with --port.") from error
        raise Refused(f"Orchive cannot listen on {host}:{port}: {error.strerror}") from error
