"""Hourly presence in the tables of Makara, NOAA's database of passive acoustic monitoring."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise
from operator import itemgetter
from statistics import median
from typing import Any, NamedTuple

from django import forms
from django.utils.text import slugify

from annotations.core.spans import Span, covered_s, merged, within
from annotations.presence.forms import PresenceChoice
from annotations.presence.hours.places import HOUR_S, PEOPLE_ALONE
from annotations.presence.hours.series import ABSENT, CONFIRMED, DETECTED, Bin
from annotations.presence.models import in_utc
from annotations.presence.records import ORCAS, Subject, SubjectKind
from annotations.recordings.deployments.timeline import moment, pieces_of
from annotations.recordings.models import Deployment


class MakaraSound(NamedTuple):
    source: str
    call_type: str


SOUNDS = {
    ORCAS: MakaraSound("KIWH", "OD_MIX"),
    Subject(SubjectKind.ECOTYPE, "Southern Resident"): MakaraSound("KIWHRE", "OD_MIX"),
    Subject(SubjectKind.ECOTYPE, "Northern Resident"): MakaraSound("KIWHRE", "OD_MIX"),
    Subject(SubjectKind.ECOTYPE, "Bigg's"): MakaraSound("KIWHTR", "OD_MIX"),
    Subject(SubjectKind.ECOTYPE, "Offshore"): MakaraSound("KIWHOF", "OD_MIX"),
    Subject(SubjectKind.SPECIES, "humpback"): MakaraSound("HUWH", "HUWH_MIX"),
    Subject(SubjectKind.SPECIES, "dolphin"): MakaraSound("UNDO", "OD_MIX"),
}
"""Makara's sound source and call type for each subject that it has a code for."""
RESULTS = {CONFIRMED: "DETECTED", DETECTED: "POSSIBLY_DETECTED", ABSENT: "NOT_DETECTED"}
MANUAL = "MANUAL"
PLATFORMS = ("BOTTOM_MOUNTED_MOORING", "MOORED_SURFACE_BUOY")
DETECTOR_BAND_KHZ = (0.35, 10.3)
PROTOCOL = (
    "Hourly presence from Orchive. DETECTED: an expert verified a call. POSSIBLY_DETECTED: calls that no expert has "
    "verified. NOT_DETECTED: all of the hour's usable sound was examined, for orcas by a detector or by people."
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
        "Detector code", help_text="Makara has no code for Orchive's detector. Ask NOAA which to use."
    )

    def __init__(self, data: Any, choice: PresenceChoice) -> None:
        super().__init__(data, label_suffix="")
        if choice.detectors == PEOPLE_ALONE:
            del self.fields["detector"]

    def clean_detector(self) -> str:
        if (code := str(self.cleaned_data["detector"]).upper()) == MANUAL:
            raise forms.ValidationError("A detector went through these hours, so they are not MANUAL. Give its code.")
        return code


def obstacle(choice: PresenceChoice) -> str:
    if choice.subject not in SOUNDS:
        return f"Makara has no code for {choice.subject.name}. Choose orcas, an ecotype, humpbacks or dolphins."
    station = choice.chosen_station
    if not (station.position_for(choice.visitor) and station.shows_exact_position_to(choice.visitor)):
        where = "An expert sets it under Manage → Deployments, in a deployment's settings."
        return f"Makara needs the position of {choice.chosen_station}, which is not set, or is private. {where}"
    if not choice.series.hours:
        untimed = "Makara takes hours, and this period's sound has no time of day."
        return untimed if choice.series.dated else "Nothing was recorded in this period."
    return ""


def tables(choice: PresenceChoice, given: Mapping[str, str]) -> dict[str, list[list[Any]]]:
    """A recording, to Makara, is a deployment's run of files at one rate."""
    station, end = choice.chosen_station, choice.span[1]
    organization, site = given["organization"].upper(), _code(station.name, station.pk)
    rows: dict[str, list[Row]] = defaultdict(list)
    position = {"latitude": station.latitude, "longitude": station.longitude}
    rows["sites"].append(
        {"organization_code": organization, **_prefixed("site", code=site, name=station.name, **position)}
    )
    runs: dict[int, dict[tuple[int, int], list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for place in choice.places:
        links = place.channels.filter(segment__starts_at__lt=moment(end), deployment__isnull=False)
        found = pieces_of(links, "deployment", "recording__rate", "recording__channels")
        for (pk, rate, channels), span in {(tuple(facts), (piece.start, piece.end)) for piece, facts in found}:
            runs[pk][rate, channels].append(span)
    heard = {pk: merged(span for run in runs[pk].values() for span in run) for pk in sorted(runs)}
    shared_out = _hours_by_deployment(choice, heard)
    for deployment in Deployment.objects.filter(pk__in=list(shared_out)).order_by("pk"):
        hours, first, last = shared_out[deployment.pk], heard[deployment.pk][0][0], heard[deployment.pk][-1][1]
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
            analysis | _analysis(choice, recordings, hours) | {"detector_codes": given.get("detector", MANUAL)}
        )
        rows["detections"] += [analysis | _detection(choice, hour, here) for hour, here in hours]
    return {name: [list(each[0]), *(list(row.values()) for row in each)] for name, each in rows.items()}


def _hours_by_deployment(choice: PresenceChoice, heard: dict[int, list[Span]]) -> dict[int, list[tuple[int, Bin]]]:
    """Give each of the station's hours to one deployment: of those then in the water, the one with most sound in it."""
    hours = defaultdict(list)
    for hour, _, here in choice.series.every_hour():
        seconds = {}
        for pk, spans in heard.items():
            if spans[0][0] - HOUR_S < hour < spans[-1][1]:
                near = spans[bisect_right(spans, hour, key=itemgetter(1)) : bisect_left(spans, (hour + HOUR_S,))]
                seconds[pk] = covered_s(within(near, (hour, hour + HOUR_S)))
        if seconds:
            hours[max(seconds, key=seconds.__getitem__)].append((hour, here))
    return hours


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


def _analysis(choice: PresenceChoice, recordings: list[Row], hours: list[tuple[int, Bin]]) -> Row:
    states = Counter(here.state for _, here in hours)
    quality = (
        "NOT_VALIDATED" if not states[CONFIRMED] else "PARTIALLY_VALIDATED" if states[DETECTED] else "FULLY_VALIDATED"
    )
    rate_khz = min(each["recording_sample_rate_khz"] for each in recordings)
    band_khz = DETECTOR_BAND_KHZ if choice.subject.of_orcas else (0, rate_khz / 2)
    return {"recording_codes": ",".join(each["recording_code"] for each in recordings)} | _prefixed(
        "analysis",
        sound_source_codes=SOUNDS[choice.subject].source,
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


def _detection(choice: PresenceChoice, hour: int, here: Bin) -> Row:
    source, call_type = SOUNDS[choice.subject]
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
