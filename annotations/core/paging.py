import re
from bisect import bisect_right
from collections.abc import Sequence

from rest_framework.exceptions import NotFound
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request
from rest_framework.utils.urls import remove_query_param

Key = tuple[int, int]


class StableCursorPagination(CursorPagination):
    """Pages that neither skip nor repeat a row while people work, and cost the same at any depth."""

    ordering = "pk"
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 500

    def decode_cursor(self, request: Request) -> Cursor | None:
        cursor = super().decode_cursor(request)
        if cursor and not re.fullmatch(r"[0-9]{1,18}", str(cursor.position or 0)):
            raise NotFound(self.invalid_cursor_message)
        return cursor


class KeyPagination(CursorPagination):
    """The same pages, of rows that are in no one table. Each has a key of two integers, by which they are sorted."""

    page_size = StableCursorPagination.page_size
    page_size_query_param = StableCursorPagination.page_size_query_param
    max_page_size = StableCursorPagination.max_page_size

    def paginate_keys(self, keys: Sequence[Key], request: Request) -> list[Key]:
        self.base_url, size = request.build_absolute_uri(), self.get_page_size(request) or self.page_size
        first = 0
        if cursor := self.decode_cursor(request):
            if not (found := re.fullmatch(r"(-?[0-9]{1,18}) (-?[0-9]{1,18})", str(cursor.position))):
                raise NotFound(self.invalid_cursor_message)
            first = bisect_right(keys, (int(found[1]), int(found[2])))
        page = [keys[at] for at in range(first, min(first + size, len(keys)))]
        self._next = self._after(page[-1]) if first + size < len(keys) else None
        start = remove_query_param(self.base_url, self.cursor_query_param)
        self._previous = self._after(keys[first - size - 1]) if first > size else start if first else None
        return page

    def _after(self, key: Key) -> str:
        return self.encode_cursor(Cursor(offset=0, reverse=False, position=f"{key[0]} {key[1]}"))  # type: ignore[arg-type]

    def get_next_link(self) -> str | None:
        return self._next

    def get_previous_link(self) -> str | None:
        return self._previous
