from typing import Any

from django.core.management import CommandParser

from annotations.core.errors import Refused
from annotations.dialects.answers import work_out
from annotations.dialects.findings import Findings
from annotations.dialects.questions import GROUPINGS, GroupBy, Question, Topic
from annotations.dialects.wording import amount, left_out_text, p_text, with_interval
from annotations.exchange.calls_command import CallsCommand
from annotations.exchange.filter_options import add_filters, filters_in
from annotations.jobs.models import stand_in
from annotations.matching.contours import unmeasured
from annotations.vocabulary.models import Catalog, Label


class Command(CallsCommand):
    help = "Compare a type's verified calls by pod, year or station. Private collections are included."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("type", metavar="TYPE")
        parser.add_argument("--by", choices=dict(GROUPINGS[Topic.COMPARISON]), default=GroupBy.POD.value)
        parser.add_argument("--catalog", metavar="NAME", help="where several have a type of this name")
        add_filters(parser)

    def run(self, **options: Any) -> Findings:
        label = _call_type(options["type"], options["catalog"])
        filters = filters_in(options)
        if filters.setdefault("label", label.pk) not in label.with_subtypes():
            raise Refused(f"{options['label']}: it is no subtype of {label}")
        question = Question.asked_by(None, Topic.COMPARISON, label.catalog, filters, by=options["by"])
        self.count_encounters(question.places)
        self.measure(unmeasured(question.calls))
        with self.progress("Comparing") as report:
            found = work_out(question, stand_in(lambda share: report(share, 1)))
        for group in found["groups"]:
            del group["contours"]
        return found

    def show(self, result: Findings) -> None:
        names, measures = [group["name"] for group in result["groups"]], result["measures"]
        if names:
            source = " in the catalog's clips, where each day counts as an encounter" * result["catalog_clips"]
            sizes = [[group["name"], group["calls"], group["encounters"]] for group in result["groups"]]
            self.table([result["by"], "calls", "encounters"], sizes, f"{result['type']}{source}")
            means = [[x["name"], *(amount(x["means"][n], x["unit"]) for n in names), p_text(x["p"])] for x in measures]
            self.table(["measure", *names, "corrected p"], means, "\nMeans of the encounters' medians")
        else:
            self.stdout.write(f"No verified call of {result['type']} has a contour and a known {result['by']}.")
        differences = [
            [x["name"], f"{pair['second']} - {pair['first']}", apart, with_interval(pair["hedges_g"])]
            for x in measures
            for pair in x["differences"]
            if pair["hedges_g"] and (apart := with_interval(pair["difference"], x["unit"]))
        ]
        if differences:
            self.table(["measure", "groups", "difference", "Hedges' g"], differences, "\nWith 95% intervals")
        if drifts := [(x, x["drift"]) for x in measures if x["drift"]]:
            rows = [[x["name"], with_interval(y["per_decade"], x["unit"]), p_text(y["p"])] for x, y in drifts]
            self.table(["measure", "change in ten years", "corrected p"], rows, "\nDrift")
        if result["left_out"]:
            self.stdout.write(f"Left out: {left_out_text(result)}.")


def _call_type(name: str, catalog: str | None) -> Label:
    found = Label.objects.spelled(name).exclude(catalog=None)
    found = found.filter(catalog__in=Catalog.objects.named(catalog)) if catalog else found
    labels = list(found.filter(catalog__simulated=False) or found)
    if not labels:
        raise Refused(f"{name}: {f'the catalog {catalog} has no' if catalog else 'no catalog has a'} type of this name")
    if len(labels) > 1:
        raise Refused(f"{name}: give --catalog, since it is a type of {' and '.join(str(x.catalog) for x in labels)}")
    return labels[0]
