"""The addresses of pages, for lists that show hundreds."""

from functools import lru_cache

from django.urls import reverse


@lru_cache(4096)
def address_of(name: str, *arguments: int) -> str:
    """`reverse`, remembered. The site always lies at the root of its host, so an address never changes."""
    return reverse(name, args=arguments)
