"""Hourly presence in the tables of Makara, NOAA's database of passive acoustic monitoring."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise
from statistics import median
from typing import Any

from django import forms
from django.utils.text import slugify

from annotations.presence.choosing import PresenceChoice
from annotations.presence.models import in_utc
from annotations.presence.places import HOUR_S
from annotations.presence.series import ABSENT, CONFIRMED, DETECTED
from annotations.recordings.models import Deployment
from annotations.recordings.timeline import moment

SOUNDS = {
    "species:orca": ("KIWH", "OD_MIX"),
    "ecotype:Southern Resident": ("KIWHRE", "OD_MIX"),
    "ecotype:Northern Resident": ("KIWHRE", "OD_MIX"),
    "ecotype:Bigg's": ("KIWHTR", "OD_MIX"),
    "ecotype:Offshore": ("KIWHOF", "OD_MIX"),
    "species:humpback": ("HUWH", "HUWH_MIX"),
    "species:dolphin": ("UNDO", "OD_MIX"),
}
"""Makara's sound source and call type for each subject that it has a code for."""
RESULTS = {CONFIRMED: "DETECTED", DETECTED: "POSSIBLY_DETECTED", ABSENT: "NOT_DETECTED"}
PLATFORMS = ("BOTTOM_MOUNTED_MOORING", "MOORED_SURFACE_BUOY")
DETECTOR_BAND_KHZ = (0.35, 10.3)
PROTOCOL = (
    "Hourly presence from Orchive. DETECTED: an expert verified a call. POSSIBLY_DETECTED: calls that no expert has "
    "verified. NOT_DETECTED: all of the hour's sound was examined, for orcas by Orchive's detector or by people."
)

Row = dict[str, Any]


def _code_field(label: str, **options: Any) -> forms.RegexField:
    errors = {"invalid": "A code has letters, digits, _ and - only."}
    return forms.RegexField(
        r"^[A-Za-z0-9][A-Za-z0-9_-]*\Z", max_length=40, strip=True, label=label, error_messages=errors, **options
    )


class MakaraForm(forms.Form):
    organization = _code_field("Organization code", help_text="As NOAA has it for your lab, such as UWASH.")
    platform = forms.ChoiceField(choices=[(code, code.replace("_", " ").capitalize()) for code in PLATFORMS])
    detector = _code_field(
        "Detector code", initial="MANUAL", help_text="Makara has no code for Orchive's detector. Ask NOAA which to use."
    )


def obstacle(choice: PresenceChoice) -> str:
    if choice.subject.key not in SOUNDS:
        return f"Makara has no code for {choice.subject.name}. Choose orcas, an ecotype, humpbacks or dolphins."
    if not choice.chosen_station.position_for(choice.visitor):
        where = "An expert sets it under Manage → Deployments, in a deployment's settings."
        return f"Makara needs the position of {choice.chosen_station}, which is not set, or is private. {where}"
    if not choice.series.hours:
        return "Nothing was recorded in this period."
    return ""


def tables(choice: PresenceChoice, given: Mapping[str, str]) -> dict[str, list[list[Any]]]:
    """A recording, to Makara, is a deployment's run of files at one rate."""
    station, (start, end) = choice.chosen_station, choice.span
    organization, site = given["organization"].upper(), _code(station.name, station.pk)
    rows: dict[str, list[Row]] = defaultdict(list)
    position = {"latitude": station.latitude, "longitude": station.longitude}
    rows["sites"].append(
        {"organization_code": organization, **_prefixed("site", code=site, name=station.name, **position)}
    )
    runs: dict[int, dict[tuple[int, int], list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for place in choice.places:
        links = place.channels.filter(recording__starts_at__lt=moment(end), deployment__isnull=False)
        facts = (f"recording__{name}" for name in ("rate", "channels", "starts_at", "duration_s"))
        for pk, rate, channels, at, duration_s in links.values_list("deployment", *facts).distinct():
            runs[pk][rate, channels].append((at.timestamp(), at.timestamp() + duration_s))
    for deployment in Deployment.objects.filter(pk__in=list(runs)).order_by("pk"):
        spans = [span for run in runs[deployment.pk].values() for span in run]
        first, last = min(span[0] for span in spans), max(span[1] for span in spans)
        hours = [(h, here) for h, _, here in choice.series.every_hour() if first - HOUR_S < h < last]
        if last <= start or not hours:
            continue
        code = f"{site}_{moment(first):%Y%m%d}_{deployment.pk}"
        own, device = {"organization_code": organization, "deployment_code": code}, f"{code}_HYDROPHONE"
        model = _prefixed("device", code=device, type_code="HYDROPHONE_INDIVIDUAL", model_name=deployment.hydrophone)
        rows["devices"].append({"organization_code": organization, **model})
        laid = min(deployment.starts_at.timestamp(), first) if deployment.starts_at else first
        about = {
            "device_codes": device,
            "platform_type_code": given["platform"],
            "datetime": in_utc(laid // 1),
            **position,
        }
        recovered = deployment.ends_at and in_utc(max(deployment.ends_at.timestamp(), last) // 1)
        rows["deployments"].append(
            {**own, "site_code": site, **_prefixed("deployment", **about), "recovery_datetime": recovered}
        )
        recordings = [own | _recording(*run, device, station.depth_m) for run in sorted(runs[deployment.pk].items())]
        rows["recordings"] += recordings
        analysis = {
            "deployment_organization_code": organization,
            "deployment_code": code,
            "analysis_organization_code": organization,
            "analysis_code": f"ORCHIVE_{_code(choice.subject.name)}_{moment(hours[0][0]):%Y%m%d}",
        }
        rows["analyses"].append(
            analysis | _analysis(choice, recordings, hours) | {"detector_codes": given["detector"].upper()}
        )
        rows["detections"] += [analysis | _detection(choice, hour, here) for hour, here in hours]
    return {name: [list(each[0]), *(list(row.values()) for row in each)] for name, each in rows.items()}


def _code(name: str, pk: int = 0) -> str:
    return slugify(name).upper().replace("-", "_") or f"SITE_{pk}"


def _prefixed(prefix: str, **values: Any) -> Row:
    return {f"{prefix}_{name}": value for name, value in values.items()}


def _recording(kind: tuple[int, int], spans: list[tuple[float, float]], device: str, depth_m: float | None) -> Row:
    (rate, channels), spans = kind, sorted(spans)
    duration_s = round(median(end - start for start, end in spans), 3)
    interval_s = round(median([later[0] - span[0] for span, later in pairwise(spans)] or [duration_s]), 3)
    return _prefixed(
        "recording",
        code=f"SOUND_{rate}_{channels}",
        device_codes=device,
        start_datetime=in_utc(spans[0][0] // 1),
        end_datetime=in_utc(max(end for _, end in spans) // 1),
        duration_secs=duration_s,
        interval_secs=max(interval_s, duration_s),
        sample_rate_khz=rate / 1000,
        n_channels=channels,
        timezone="UTC",
        device_lost="FALSE",
        device_depth_m=depth_m,
    )


def _analysis(choice: PresenceChoice, recordings: list[Row], hours: list[tuple[int, Any]]) -> Row:
    states = Counter(here.state for _, here in hours)
    quality = (
        "NOT_VALIDATED" if not states[CONFIRMED] else "PARTIALLY_VALIDATED" if states[DETECTED] else "FULLY_VALIDATED"
    )
    rate_khz = min(each["recording_sample_rate_khz"] for each in recordings)
    band_khz = DETECTOR_BAND_KHZ if choice.subject.of_orcas else (0, rate_khz / 2)
    return {"recording_codes": ",".join(each["recording_code"] for each in recordings)} | _prefixed(
        "analysis",
        sound_source_codes=SOUNDS[choice.subject.key][0],
        granularity_code="INTERVAL",
        start_datetime=in_utc(hours[0][0]),
        end_datetime=in_utc(hours[-1][0] + HOUR_S),
        sample_rate_khz=rate_khz,
        min_frequency_khz=min(band_khz[0], rate_khz / 2),
        max_frequency_khz=min(band_khz[1], rate_khz / 2),
        processing_code="POST-PROCESSED",
        quality_code=quality,
        protocol_reference=PROTOCOL,
        release_data="FALSE",
        release_pacm="FALSE",
        comments=f"{choice.caption} Detected by {choice.detectors}.",
    )


def _detection(choice: PresenceChoice, hour: int, here: Any) -> Row:
    source, call_type = SOUNDS[choice.subject.key]
    return _prefixed(
        "detection",
        start_datetime=in_utc(hour),
        end_datetime=in_utc(hour + HOUR_S),
        effort_secs=float(here.examined_s),
        sound_source_code=source,
        call_type_code=call_type,
        n_validated=here.verified,
        n_total=here.calls,
        result_code=RESULTS.get(here.state, "NOT_AVAILABLE"),
    )
