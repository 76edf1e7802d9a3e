from rest_framework.pagination import CursorPagination


class StablePages(CursorPagination):
    """Pages that neither skip nor repeat a row while people work, and cost the same at any depth."""

    ordering = "pk"
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 500
