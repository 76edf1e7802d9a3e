"""Setting a campaign up, renaming it, and moving work from one person to another."""

from collections.abc import Callable, Hashable
from itertools import islice
from random import Random
from typing import Any, NamedTuple, cast

from django import forms
from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery

from annotations.campaigns.blinding import request_settling
from annotations.campaigns.models import Assignment, Campaign, Piece
from annotations.campaigns.samples import periods, sample, share_out
from annotations.core.dates import backwards, day_field
from annotations.core.stale_forms import RefusesStale
from annotations.people.models import Level, User
from annotations.recordings.models import ChannelStation, Collection, Recording, Segment, Station
from annotations.recordings.segments.starts import Start
from annotations.vocabulary.models import Label

MOST_PIECES = 5000
MOST_CANDIDATES = 2_000_000
NAME_TAKEN = "This collection has a campaign of this name."


class Candidate(NamedTuple):
    recording: int
    channel: int
    start_s: float
    end_s: float
    station: int | None
    start: Start
    has_calls: bool


STRATA: dict[str, tuple[str, Callable[[Candidate], Hashable]]] = {
    "random": ("At random", lambda piece: None),
    "station": ("Evenly over stations", lambda piece: piece.station),
    "month": ("Evenly over months", lambda piece: piece.start.iso_date[:7] or None),
    "hour": ("Evenly over hours of the day", lambda piece: piece.start.moment and piece.start.moment.hour),
    "activity": ("Evenly over files with and without the detector's calls", lambda piece: piece.has_calls),
}


def annotators_in(collection: Collection) -> QuerySet[User]:
    """The people who may draw boxes in a collection."""
    allowed = User.objects.filter(groups__name__in=[str(x) for x in Level if x >= Level.ANNOTATOR], is_active=True)
    if collection.private:
        allowed = allowed.filter(collections=collection) | allowed.filter(groups__name=str(Level.ADMIN))
    return User.objects.filter(pk__in=allowed.values("pk")).order_by("username")


def _choose_from(field: forms.Field, rows: QuerySet[Any]) -> None:
    cast("forms.ModelChoiceField[Any]", field).queryset = rows


class NameForm(forms.ModelForm[Campaign]):
    """A campaign's name, which no other in its collection has unless that one was cancelled."""

    class Meta:
        model = Campaign
        fields = ["name"]

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        others = Campaign.objects.filter(collection=self.instance.collection, cancelled=False)
        if others.exclude(pk=self.instance.pk).filter(name=name).exists():
            raise forms.ValidationError(NAME_TAKEN)
        return name


class RenameForm(RefusesStale, NameForm):
    """Changes the name of a stored campaign."""


class CampaignForm(NameForm):
    station = forms.ModelChoiceField(Station.objects.none(), required=False, empty_label="Any")
    first = day_field("From")
    last = day_field("To")
    named = forms.CharField(required=False, max_length=200, label="File names containing")
    minutes = forms.FloatField(
        required=False, min_value=0.1, max_value=1440, label="Minutes in a piece", help_text="Empty for whole files."
    )
    count = forms.IntegerField(
        required=False, min_value=1, max_value=MOST_PIECES, label="Pieces to sample", help_text="Empty for all."
    )
    strata = forms.ChoiceField(
        choices=[(key, name) for key, (name, _) in STRATA.items()], required=False, label="Sampled"
    )
    people = forms.ModelMultipleChoiceField(User.objects.none(), widget=forms.CheckboxSelectMultiple)
    overlap = forms.IntegerField(
        min_value=0, max_value=100, initial=100, label="% of the pieces that several people get"
    )
    readers = forms.IntegerField(min_value=2, max_value=50, initial=2, label="People for each of those")

    SOUND = ("station", "first", "last", "named", "minutes", "count", "strata")

    class Meta:
        model = Campaign
        fields = ["name", "instructions", "labels", "blind", "shows_suggestions", "shows_proposals"]
        widgets = {"instructions": forms.Textarea({"rows": 4}), "labels": forms.CheckboxSelectMultiple}
        labels = {
            "labels": "Labels on offer",
            "blind": "Blind: until you open it, everybody sees only their own work on these recordings",
            "shows_suggestions": "Show suggested types",
            "shows_proposals": "Show the detector's proposals",
        }
        help_texts = {"labels": "Tick none for all."}

    def __init__(self, data: Any, collection: Collection, author: User) -> None:
        super().__init__(data, instance=Campaign(collection=collection, author=author), label_suffix="")
        self.collection, self.pieces = collection, list[Candidate]()
        _choose_from(self.fields["station"], Station.objects.filter(deployments__collection=collection).distinct())
        _choose_from(self.fields["people"], annotators_in(collection))
        _choose_from(
            self.fields["labels"], Label.objects.usable_with(collection.applicable_catalogs()).filter(parent=None)
        )

    def clean(self) -> None:
        data = self.cleaned_data
        if self.errors:
            return
        if fault := backwards(data["first"], data["last"]):
            raise forms.ValidationError(fault)
        if data["overlap"] and data["readers"] > len(data["people"]):
            raise forms.ValidationError(f"Choose at least {data['readers']} people, or let no piece have several.")
        found = list(islice(self._candidates(), MOST_CANDIDATES + 1))
        if not found:
            raise forms.ValidationError("No recording matches, apart from any that another blind campaign is hiding.")
        if len(found) > (MOST_CANDIDATES if data["count"] else MOST_PIECES):
            advice = "Narrow the filter, or lengthen the pieces." if data["count"] else "Sample some of them."
            raise forms.ValidationError(f"That makes too many pieces. {advice}")
        strata = STRATA[data["strata"] or "random"]
        self.pieces = sample(found, data["count"], strata[1], Random()) if data["count"] else found
        filters = [f"{self[name].label.lower()} {data[name]}" for name in self.SOUND[:4] if data[name]]
        what = f"pieces of {data['minutes']:g} min" if data["minutes"] else "files"
        how = (
            f"{len(self.pieces):,} of {len(found):,} {what}, sampled {strata[0].lower()}"
            if data["count"]
            else f"All {len(found):,} {what}"
        )
        self.instance.how_chosen = "; ".join([how, *filters])

    def _candidates(self) -> Any:
        data, zone = self.cleaned_data, self.collection.zone
        hidden = Piece.objects.filter(campaign__in=Campaign.objects.hiding()).values("recording")
        recordings = (
            Recording.objects.visible_to(self.instance.author).filter(collection=self.collection).exclude(pk__in=hidden)
        )
        segments = Segment.objects.filter(recording__in=recordings.filter(name__icontains=data["named"]))
        links = ChannelStation.objects.filter(segment=OuterRef("pk")).order_by("channel")
        if data["station"]:
            links = links.filter(station=data["station"])
            segments = segments.filter(Exists(links))
        if data["first"] or data["last"]:
            segments = segments.within_days(data["first"], data["last"], [self.collection])
        heard = {name: Subquery(links.values(name)[:1]) for name in ("channel", "station")}
        for segment in segments.annotate(**heard, calls=F("recording__scan__calls")).iterator():
            found = vars(segment)
            for first_s, last_s in periods(segment.end_s - segment.start_s, data["minutes"] and 60 * data["minutes"]):
                start_s, end_s = segment.start_s + first_s, segment.start_s + last_s
                moment = segment.moment_at(start_s)
                start = Start.at(moment.astimezone(zone)) if moment else segment.start_at(start_s)
                place = segment.recording_id, found["channel"] or 1, start_s, end_s
                yield Candidate(*place, found["station"], start, bool(found["calls"]))

    @transaction.atomic
    def start(self) -> Campaign:
        data, campaign = self.cleaned_data, self.save()
        places = (
            Piece(campaign=campaign, recording_id=x.recording, channel=x.channel, start_s=x.start_s, end_s=x.end_s)
            for x in self.pieces
        )
        pieces = Piece.objects.bulk_create(places, 500)
        teams = share_out(len(pieces), list(data["people"]), data["readers"], data["overlap"] / 100)
        Assignment.objects.bulk_create(
            [
                Assignment(piece=piece, person=person)
                for piece, team in zip(pieces, teams, strict=True)
                for person in team
            ],
            500,
        )
        request_settling(campaign)
        return campaign


class ReassignForm(forms.Form):
    giver = forms.ModelChoiceField(User.objects.none(), label="From", empty_label=None)
    taker = forms.ModelChoiceField(User.objects.none(), label="To", empty_label=None)
    # What stays, and not what goes, so that a form which is sent twice moves no more.
    keeps = forms.IntegerField(min_value=0, max_value=MOST_PIECES, initial=0, label="Unfinished pieces that they keep")

    def __init__(self, data: Any, campaign: Campaign) -> None:
        super().__init__(data, label_suffix="")
        self.assignments = Assignment.objects.filter(piece__campaign=campaign)
        _choose_from(
            self.fields["giver"], User.objects.filter(pk__in=self.assignments.values("person")).order_by("username")
        )
        _choose_from(self.fields["taker"], annotators_in(campaign.collection))

    @transaction.atomic
    def save(self) -> tuple[int, int]:
        """Move the pieces. Returns how many moved, and how many more would have if the taker had not had them."""
        giver, taker = self.cleaned_data["giver"], self.cleaned_data["taker"]
        own = self.assignments.select_for_update(of=["self"]).filter(person=giver, done_at=None).order_by("-piece")
        unfinished, taken = list(own), set(self.assignments.filter(person=taker).values_list("piece", flat=True))
        wanted = max(len(unfinished) - self.cleaned_data["keeps"], 0)
        moving = [each.pk for each in unfinished if each.piece_id not in taken][:wanted]
        Assignment.objects.filter(pk__in=moving).update(person=taker)
        return len(moving), wanted - len(moving)
