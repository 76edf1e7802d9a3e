"""Limits on requests, per person or, for the public, per address. Each web process counts for itself."""

import time
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.cache import caches
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from annotations.people.models import Visitor

if TYPE_CHECKING:
    from rest_framework.views import APIView

MINUTE_S = 60
WRITE_SHARE = 0.1
PUBLIC_WRITE_SHARE = 0.025
"""The public's writes, as a share of the limit on requests. All that it can post is a request for a worker's time."""


class PerMinute(BaseThrottle):
    """A counter per minute. DRF's own throttles keep a list of times, which is slow at the rate that tiles need."""

    scope = "all"

    def limit(self, request: Request) -> float | None:
        return float(settings.ORCHIVE_REQUESTS_PER_MINUTE)

    def allow_request(self, request: Request, view: "APIView") -> bool:
        return self.allows(request.user, request)

    def allows(self, visitor: Visitor, request: Request) -> bool:
        """Count a request, and say whether it is within the limit."""
        limit = self.limit(request)
        if limit is None:
            return True
        who = f"person-{visitor.pk}" if visitor.is_authenticated else self.get_ident(request)
        key = f"{self.scope}:{who}:{int(time.time() // MINUTE_S)}"
        counts = caches["requests"]
        counts.add(key, 0, 2 * MINUTE_S)
        return counts.incr(key) <= limit

    def wait(self) -> float:
        return MINUTE_S - time.time() % MINUTE_S


class WritesPerMinute(PerMinute):
    scope = "writes"

    def limit(self, request: Request) -> float | None:
        if request.method in SAFE_METHODS:
            return None
        share = WRITE_SHARE if request.user.is_authenticated else PUBLIC_WRITE_SHARE
        return share * float(settings.ORCHIVE_REQUESTS_PER_MINUTE)
