"""Whether other machines can reach the site. Its home remembers that, for commands run without its variables."""

from urllib.parse import urlsplit

from django.conf import settings

THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_REMEMBERED = "shared-address"


def _names_another_host() -> bool:
    return urlsplit(settings.ORCHIVE_URL).hostname not in (None, *THIS_MACHINE)


def remember_if_shared(listening_on: str = "localhost") -> None:
    """Keep the site's address in its home, if that address or the one it listens on lets other machines in."""
    if _names_another_host() or listening_on not in THIS_MACHINE:
        (settings.ORCHIVE_HOME / _REMEMBERED).write_text(settings.ORCHIVE_URL, encoding="utf-8")


def site_is_shared() -> bool:
    """Whether the site has an address for other machines, or has ever been run with one."""
    return _names_another_host() or (settings.ORCHIVE_HOME / _REMEMBERED).exists()


def site_address() -> str:
    """The address that people use, or nothing if the site never had one."""
    remembered = settings.ORCHIVE_HOME / _REMEMBERED
    return str(settings.ORCHIVE_URL or (remembered.read_text(encoding="utf-8") if remembered.exists() else ""))
