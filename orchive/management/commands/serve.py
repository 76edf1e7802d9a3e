import errno
import signal
import socket
from typing import Any

import waitress
from django.conf import settings
from django.core.management import CommandParser

from annotations.commands import SiteCommand, prepare_site
from annotations.errors import Refused
from annotations.jobs.models import Queue
from annotations.people.links import first_admin_path
from orchive.supervisor import Supervisor

WEB_THREADS = 8
LARGEST_REQUEST = 64 * 2**30


class Command(SiteCommand):
    help = "Run the site and its workers until Ctrl-C."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default 8000; 0 takes any free port")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; default this machine only")
        parser.add_argument("--sample", action="store_true", help="add, once, a simulated collection and catalog")

    def run(self, **options: Any) -> None:
        from orchive.wsgi import application

        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with listen(options["host"], options["port"]) as listener:
            prepare_site()
            with Supervisor(Queue.values):
                if options["sample"]:
                    from annotations.exchange.sample import add_sample_once

                    add_sample_once(self.say)
                server = waitress.create_server(
                    application,
                    sockets=[listener],
                    threads=WEB_THREADS,
                    connection_limit=1000,
                    asyncore_use_poll=True,
                    max_request_body_size=LARGEST_REQUEST,
                    clear_untrusted_proxy_headers=not settings.ALLAUTH_TRUSTED_PROXY_COUNT,
                    ident="",
                )
                self.announce(settings.ORCHIVE_URL or f"http://127.0.0.1:{listener.getsockname()[1]}")
                server.run()
        self.say("Orchive has stopped.")

    def announce(self, address: str) -> None:
        self.say(f"The site keeps its data in {settings.ORCHIVE_HOME}")
        if path := first_admin_path():
            self.say(f"Create the first admin with this link, which works once:\n  {address}{path}")
        self.say(f"Orchive is running at {address}/ (Ctrl-C stops it)")

    def say(self, line: str) -> None:
        self.stdout.write(line)
        self.stdout.flush()


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise Refused(f"There is no port {port}. Choose one from 1 to 65535.")
    try:
        return socket.create_server((host, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Refused(f"Port {port} is in use. Stop what is using it, or choose another with --port.") from error
        raise Refused(f"Orchive cannot listen on {host}:{port}: {error.strerror}") from error
