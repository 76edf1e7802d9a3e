"""What an encounter's call types say about its pods, in numbers and in words."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from django.template.defaultfilters import pluralize

from analysis.pods import Heard, pod_probabilities
from annotations.vocabulary.models import Label

Types = Mapping[str, Sequence[float]]


def listed(names: Iterable[str]) -> str:
    """
    >>> listed("JKL"), listed("J")
    ('J, K and L', 'J')
    """
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


@dataclass
class Share:
    """An encounter's calls of one type, or of none."""

    label: Label | None
    pods: list[str]
    by_people: int = 0
    by_machine: int = 0

    @property
    def name(self) -> str:
        return self.label.name if self.label else "No type"

    @property
    def calls(self) -> int:
        return self.by_people + self.by_machine


class Repertoires:
    """The pods that use each call type, as the catalogs have them now."""

    def __init__(self) -> None:
        self._labels = Label.objects.exclude(catalog=None).in_bulk()
        self._pods: dict[int, set[str]] = defaultdict(set)
        for pk, pod in Label.pods.through.objects.values_list("label", "pod__name"):
            if label := self._labels.get(pk):
                self._pods[pk].add(pod)
                self._pods[label.call_type_id].add(pod)

    def _read(self, kind: str) -> tuple[Label | None, list[str]]:
        pk, *named = kind.split(" ")
        return self._labels.get(int(pk or 0)), named

    def type_of(self, kind: str) -> int | None:
        label = self._read(kind)[0]
        return label.call_type_id if label else None

    def _users(self, label: Label | None) -> frozenset[str]:
        return frozenset(self._pods.get(label.pk) or self._pods.get(label.call_type_id) or () if label else ())

    def chances(self, types: Types) -> dict[str, float]:
        heard, catalogs = [], set()
        for kind, (by_people, _, confidence) in types.items():
            label, named = self._read(kind)
            heard.append(Heard(frozenset(named) or self._users(label), by_people, confidence))
            catalogs.add(label and label.catalog_id)
        repertoires: dict[str, set[Hashable]] = defaultdict(set)
        for pk, pods in self._pods.items():
            if (label := self._labels[pk]).catalog_id in catalogs:
                for pod in pods:
                    repertoires[pod].add(label.call_type_id)
        return pod_probabilities(heard, repertoires)

    def mix(self, types: Types) -> list[Share]:
        """The commonest type first, and the calls of none last."""
        shares: dict[int | None, Share] = {}
        for kind, (by_people, by_machine, _) in types.items():
            label = self._labels.get(self.type_of(kind) or 0)
            share = shares.setdefault(label.pk if label else None, Share(label, sorted(self._users(label))))
            share.by_people += int(by_people)
            share.by_machine += int(by_machine)
        return sorted(shares.values(), key=lambda share: (not share.label, -share.calls, str(share.label)))

    def reasons(self, types: Types) -> Iterator[str]:
        """Such as "7 calls of types that only J uses", the most telling first."""
        calls, by_machine = Counter[tuple[bool, tuple[str, ...]]](), Counter[tuple[bool, tuple[str, ...]]]()
        for kind, numbers in types.items():
            label, named = self._read(kind)
            key = (bool(named), tuple(sorted(named or self._users(label))))
            calls[key] += int(numbers[0] + numbers[1])
            by_machine[key] += int(numbers[1])
        for key in sorted(calls, key=lambda key: (not key[0], len(key[1]) or 99, -calls[key])):
            (is_named, pods), count, guessed = key, calls[key], by_machine[key]
            if not pods:
                about = "of no known type, or of one whose pods the catalog does not give"
            elif is_named:
                about = f"that people put down to {listed(pods)}"
            else:
                users = f"only {pods[0]} uses" if len(pods) == 1 else f"{listed(pods)} share"
                about = f"of {pluralize(count, 'a type,types')} that {users}"
            typed = f" ({'' if guessed == count else f'{guessed:,} '}typed by the machine)" if guessed and pods else ""
            yield f"{count:,} call{pluralize(count)} {about}{typed}"
