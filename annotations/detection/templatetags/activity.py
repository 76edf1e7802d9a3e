from typing import Any

from django import template

from annotations.detection.models import Stage
from annotations.recordings.models import Recording

register = template.Library()

HEIGHT = 20
LOWEST_BAR = 3


@register.inclusion_tag("detection/activity.html")
def activity(recording: Recording) -> dict[str, Any]:
    """Where a recording's calls are, as a small picture. Select the recordings with `select_related("scan")`."""
    scan = getattr(recording, "scan", None)
    shares = bytes(scan.activity) if scan else b""
    # The square root lets one call in a long tape be seen beside a busy minute.
    heights = (round(LOWEST_BAR + (HEIGHT - LOWEST_BAR) * (share / 255) ** 0.5) if share else 0 for share in shares)
    bars = "".join(f"M{place} {HEIGHT}v-{height}h1v{height}z" for place, height in enumerate(heights) if height)
    return {"scan": scan, "finding": scan and scan.stage == Stage.FINDING, "bars": bars, "width": len(shares)}
