import math
from typing import Any

from django.core.management import CommandParser

from annotations.core.errors import Refused
from annotations.dialects.answers import work_out
from annotations.dialects.findings import Findings
from annotations.dialects.questions import Question, Topic, TypedBy
from annotations.dialects.wording import amount, p_text
from annotations.exchange.calls_command import CallsCommand
from annotations.exchange.filter_options import add_filters, filters_in
from annotations.jobs.models import stand_in
from annotations.vocabulary.models import Catalog


class Command(CallsCommand):
    help = "Count which call type follows which within an encounter, against chance. Private collections are included."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--types", choices=TypedBy.values, default="people", help="whose; default people")
        parser.add_argument("--within", type=float, metavar="SECONDS", help="the longest gap between two calls")
        parser.add_argument("--catalog", metavar="NAME", help="default: all")
        add_filters(parser)
        parser.add_argument("--status")

    def run(self, **options: Any) -> list[Findings]:
        catalog, within_s = None, options["within"]
        if options["catalog"] and not (catalog := Catalog.objects.named(options["catalog"]).first()):
            raise Refused(f"{options['catalog']}: no catalog has this name")
        if within_s is not None and not 0 <= within_s < math.inf:
            raise Refused("--within needs a number of seconds from 0 up.")
        filters = filters_in(options)
        question = Question.asked_by(None, Topic.SEQUENCES, catalog, filters, types=options["types"], within_s=within_s)
        self.count_encounters(question.places)
        with self.progress("Counting") as report:
            found = work_out(question, stand_in(lambda share: report(share, 1)))
        self.bouts = found["bouts"]
        return list(found["cells"])

    def show(self, result: list[Findings]) -> None:
        if not result:
            self.stdout.write("No call with a type follows another within an encounter.")
            return
        cells = [
            [x["first"], x["next"], x["count"], amount(x["expected"]), p_text(x["p"]), amount(x["median_gap_s"])]
            for x in result
        ]
        self.table(["first", "next", "count", "expected", "corrected p", "median gap (s)"], cells)
        bouts = [
            [x["type"], x["bouts"], amount(x["mean_calls"]), amount(x["expected_mean_calls"]), x["most_calls"]]
            for x in self.bouts
        ]
        self.table(["type", "bouts", "mean calls", "by chance", "most calls"], bouts, "\nBouts of one type")
