from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from django.core.management import CommandParser

from analysis.audio.reading import read_clip
from analysis.clip import Clip
from analysis.matching.matcher import MATCHER
from analysis.matching.methods import METHOD_NAMES, LabelledCall, build_method
from annotations.calls import sight
from annotations.calls.choices import LONGEST_CALL_S
from annotations.calls.models import Call
from annotations.core.commands import SiteCommand, add_channel
from annotations.core.errors import Refused
from annotations.matching.call_analysis import CallAnalysis
from annotations.matching.indexes import site_references
from annotations.matching.predictions import complete_catalogs
from annotations.matching.scope import Scope, scope_for_files
from annotations.vocabulary.models import Catalog, Label

Judge: TypeAlias = Callable[[Clip], tuple[bool, list[tuple[int, float]]]]
"""Whether there is a good match, and label ids with their confidence."""


class Command(SiteCommand):
    help = "Suggest call types for sound files that each hold one call, from the imported catalogs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE")
        parser.add_argument("--method", default="default", choices=METHOD_NAMES, metavar="M", help="as for evaluate")
        add_channel(parser)

    def run(self, **options: Any) -> list[dict[str, Any]]:
        scope = scope_for_files()
        references = sight.calls(None).references().filter(recording__collection__in=scope.collections)
        if not references.exists():
            raise Refused("There is no catalog of real calls to compare with. Add one with `orchive import_catalog`.")
        if options["method"] == "default":
            complete_catalogs(Catalog.objects.filter(simulated=False))
            judge = by_default(scope)
        else:
            judge = by_contour(options["method"], list(references.analysable().with_sound()))
        names = dict(Label.objects.filter(pk__in=scope.types).values_list("pk", "name"))
        answers = []
        for file in self.tracked(options["files"], "Matching"):
            with self.refusing(file):
                match, ranked = judge(read_clip(Path(file), options["channel"], longest_s=LONGEST_CALL_S))
                suggestions = [{"type": names[pk], "confidence": round(sure, 3)} for pk, sure in ranked if pk in names]
                answers.append({"file": file, "match": match, "suggestions": suggestions})
        return answers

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


def _verdict(answer: dict[str, Any]) -> str:
    for best in answer["suggestions"][:1]:
        if answer["match"] or best["confidence"] >= 0.5:
            return "possibly " * (not answer["match"]) + str(best["type"])
    return "no good match"


def by_default(scope: Scope) -> Judge:
    def judge(clip: Clip) -> tuple[bool, list[tuple[int, float]]]:
        ranking = site_references().rank(MATCHER.describe(clip, None, None), scope)
        return ranking.match, [(suggestion.type, suggestion.confidence) for suggestion in ranking.suggestions]

    return judge


def by_contour(method: str, references: list[Call]) -> Judge:
    calls = [CallAnalysis(call).labelled(str(call.reference_type_id)) for call in references]
    matcher = build_method(method, calls)

    def judge(clip: Clip) -> tuple[bool, list[tuple[int, float]]]:
        verdict = matcher.judge(LabelledCall(clip, ""))
        return verdict.match, [(int(label), confidence) for label, confidence in verdict.suggestions]

    return judge
