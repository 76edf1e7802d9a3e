from collections.abc import Callable
from dataclasses import dataclass

from annotations.people.models import Level


@dataclass(frozen=True)
class Case:
    """One way to call a URL, and the lowest level that may. Each module beside this one lists its app's `CASES`.

    `args` and `data` take the test's `World`. GET and DELETE send `data` as the query, an API call as JSON unless
    `form` is set, and a page as a form. `private` says that the request is about something in the world's collection,
    so it must be refused to everybody but members and admins once the collection is private.
    """

    name: str
    level: Level
    method: str = "get"
    args: Callable = lambda world: []
    data: Callable = lambda world: {}
    private: bool = False
    form: bool = False

    def __str__(self):
        return f"{self.method} {self.name}"
