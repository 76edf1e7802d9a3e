from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from django.core.management import CommandParser

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.matching.features import CallFeatures
from analysis.matching.matcher import MATCHER
from analysis.matching.methods import METHOD_NAMES, SUGGESTIONS, LabelledCall, build_method
from analysis.matching.neighbours import HeardCall, may_be_another_population
from analysis.matching.ranking import RANKED_TYPES, Ranking
from annotations.calls.choices import LONGEST_CALL_S
from annotations.calls.models import Call
from annotations.core.commands import SiteCommand, add_channel
from annotations.core.errors import Refused
from annotations.matching.call_analysis import CallAnalysis
from annotations.matching.predictions import complete_catalogs
from annotations.matching.references.indexes import site_references
from annotations.matching.references.scope import Scope, scope_for_files
from annotations.vocabulary.models import Catalog, Label

Ranked: TypeAlias = tuple[bool, list[tuple[int, float]]]
"""Whether there is a good match, and label ids with their confidence."""

Result = TypeVar("Result")

ANOTHER_POPULATION = "Most of these calls fit the catalog badly. They may be another population's."


class Command(SiteCommand):
    help = "Suggest call types for sound files that each hold one call, from the imported catalogs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE")
        parser.add_argument("--method", default="default", choices=METHOD_NAMES, metavar="M", help="as for evaluate")
        parser.add_argument(
            "--together", action="store_true", help="the files are from one place, and may inform each other"
        )
        add_channel(parser)

    def run(self, **options: Any) -> list[dict[str, Any]]:
        if options["together"] and options["method"] != "default":
            raise Refused("--together works only with the default method.")
        scope = scope_for_files()
        references = Call.objects.visible_to(None).references().filter(recording__collection__in=scope.collections)
        if not references.exists():
            raise Refused("There is no catalog of real calls to compare with. Add one with `orchive import_catalog`.")
        stretch: dict[str, bool] = {}
        if options["method"] == "default":
            complete_catalogs(Catalog.objects.filter(simulated=False))
            described = list(self.each_file(options, lambda clip: by_default(clip, scope)))
            files, rankings = [file for file, _ in described], [ranking for _, (_, ranking) in described]
            if options["together"]:
                heard = [HeardCall(features, ranking.chances) for _, (features, ranking) in described]
                stretch["another_population"] = may_be_another_population([each.chances for each in heard])
                rankings = list(map(Ranking.revised, rankings, MATCHER.together(heard)))
            judged = list(zip(files, map(_ranked, rankings), strict=True))
        else:
            judged = list(
                self.each_file(options, by_contour(options["method"], list(references.analysable().with_sound())))
            )
        names = dict(Label.objects.filter(pk__in=scope.types).values_list("pk", "name"))
        return [
            {
                "file": file,
                "match": match,
                "suggestions": [
                    {"type": names[pk], "confidence": round(sure, 3)} for pk, sure in ranked if pk in names
                ],
                **stretch,
            }
            for file, (match, ranked) in judged
        ]

    def each_file(self, options: dict[str, Any], work: Callable[[Clip], Result]) -> Iterator[tuple[str, Result]]:
        for file in self.tracked(options["files"], "Matching"):
            with self.refusing(file):
                yield file, work(read_clip(Path(file), options["channel"], longest_s=LONGEST_CALL_S))

    def show(self, result: list[dict[str, Any]]) -> None:
        rows = [
            (
                answer["file"],
                _verdict(answer),
                ", ".join(f"{each['type']} {each['confidence']:.0%}" for each in answer["suggestions"]),
            )
            for answer in result
        ]
        if rows:
            self.table(["file", "call type", "nearest types"], rows)
        if any(answer.get("another_population") for answer in result):
            self.stdout.write(ANOTHER_POPULATION)


def _verdict(answer: dict[str, Any]) -> str:
    for best in answer["suggestions"][:1]:
        if answer["match"] or best["confidence"] >= 0.5:
            return "possibly " * (not answer["match"]) + str(best["type"])
    return "no good match"


def by_default(clip: Clip, scope: Scope) -> tuple[CallFeatures, Ranking]:
    features = MATCHER.describe(clip, None, None)
    return features, site_references().rank(features, scope, count=RANKED_TYPES)


def _ranked(ranking: Ranking) -> Ranked:
    return ranking.match, [(suggestion.type, suggestion.confidence) for suggestion in ranking.suggestions[:SUGGESTIONS]]


def by_contour(method: str, references: list[Call]) -> Callable[[Clip], Ranked]:
    calls = [CallAnalysis(call).labelled(str(call.reference_type_id)) for call in references]
    matcher = build_method(method, calls)

    def judge(clip: Clip) -> Ranked:
        verdict = matcher.judge(LabelledCall(clip, ""))
        return verdict.match, [(int(label), confidence) for label, confidence in verdict.suggestions]

    return judge
