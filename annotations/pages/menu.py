"""The site's menu: four sections, each with a few pages."""

from dataclasses import dataclass

from annotations.people.models import Level

FRONT_PAGE = "/whales/"


@dataclass(frozen=True)
class MenuItem:
    name: str
    address: str
    also: tuple[str, ...] = ()
    """The starts of other addresses that belong to it."""

    def holds(self, path: str) -> bool:
        return path.startswith((self.address, *self.also))


SECTIONS = {
    "Whales": (
        MenuItem("Latest", FRONT_PAGE),
        MenuItem("Encounters", "/encounters/"),
        MenuItem("Presence", "/presence/"),
    ),
    "Calls": (
        MenuItem("Catalogs", "/catalogs/", ("/types/",)),
        MenuItem("Calls found", "/calls/"),
        MenuItem("Search by sound", "/search/"),
    ),
    "Recordings": (
        MenuItem("All recordings", "/recordings/"),
        MenuItem("Statistics", "/statistics/"),
        MenuItem("Releases", "/releases/"),
    ),
    "Game": (MenuItem("Game", "/game/", ("/drill/",)),),
}
FOR_EXPERTS = {"Review": (MenuItem("Review", "/review/", ("/groups/", "/presence/confirm/")),)}


@dataclass(frozen=True)
class Menu:
    sections: list[MenuItem]
    current: str
    """The name of the section that is on show, if any."""
    pages: tuple[MenuItem, ...]
    """That section's pages, if it has several and one of them is on show."""
    path: str


def menu_for(path: str, level: Level) -> Menu:
    sections = SECTIONS | (FOR_EXPERTS if level >= Level.EXPERT else {})
    path = FRONT_PAGE if path == "/" and level == Level.PUBLIC else path
    current = next((name for name in reversed(sections) if any(page.holds(path) for page in sections[name])), "")
    pages = sections.get(current, ())
    has_tabs = len(pages) > 1 and any(page.address == path for page in pages)
    return Menu(
        [MenuItem(name, its[0].address) for name, its in sections.items()], current, pages if has_tabs else (), path
    )
