"""What a label means as somebody typed it. What is not plain is left for a person to map."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from annotations.vocabulary.folders import TYPE
from annotations.vocabulary.models import Label
from annotations.vocabulary.pods import DOUBT_WORD, POD, read_pods
from annotations.vocabulary.species import ORCA, ecotype_in, species_in
from annotations.vocabulary.spelling import label_key

UNLABELLED = "unlabelled"
SILENCE = {"sil", "silence", "nocall"}
SHORTHAND = {"orcas": "orca", "call": "orca", "calls": "orca", "bg": "background", "vn": "voice-over"}
DESCRIPTIONS = {"loud", "faint", "distant", "great", "long", "short", "quiet", "clear", "nice"}
ORCA_WORDS = {"orca", "orcas", "call", "calls"}
KILLER_WHALE = re.compile(r"\b(killer[ _-]?whale|orcinus[ _]orca|([sn]r|[tbo])?kw)(?=s?\b)")
SPECIES_CODES = {
    **dict.fromkeys(("oo", "oorc", "kiwh", "killwh"), "orca"),
    **dict.fromkeys(("hw", "mn", "huwh", "humpback whale", "megaptera novaeangliae"), "humpback"),
    **{"pwsd": "dolphin", "ab": "background", "undbio": "unknown"},
}
"""The species codes of DCLDE, HALLO and NOAA. They hold only in a column of species, since AB is a pod too."""
OTHER_WHALE = re.compile(r"(?<!killer )whale|(false|pygmy)[ _]killer|porpoise", re.IGNORECASE)
NEGATION = re.compile(r"(?<![a-z])(not?|non)(?![a-z])|(?<![a-z])no[nt]?(orca|kw)", re.IGNORECASE)
PLURALS = {"orcas", "calls"}
# Northern residents' matrilines, such as A30 or "A4s", and southern residents' pods. N and S start call types.
MATRILINE = re.compile(r"([abcdghijklrw]\d{1,3})'?s?")
NAMED_POD = re.compile(rf"\b({POD}|\w+(?=-))[ -]?pod\b")
RESIDENT = re.compile(r"resident|\b[sn]r\b")
CLICK_LOGGER = re.compile(r"\b[cft]-?pod\b")
"""Matches the name of a click logger. A C-POD is an instrument, where "C pod" is whales."""


@dataclass(frozen=True)
class Meaning:
    label: Label | None = None
    unsure: bool = False
    pods: tuple[str, ...] = ()
    skip: bool = False
    """The row marks no call."""
    unclear: bool = False
    unstated: bool = False
    """The row does not say what made the sound."""


class Vocabulary:
    def __init__(self, labels: Iterable[Label]) -> None:
        """Prefetch the labels' aliases."""
        self._spelled: dict[str, set[Label]] = defaultdict(set)
        for label in labels:
            for key in (label.key, *(alias.key for alias in label.aliases.all())):
                self._spelled[key].add(label)

    def named(self, text: str) -> Label | None:
        """The label of that name, or None, also where two catalogs spell a type alike.

        A catalog's goes before a class.
        """
        labels = self._spelled.get(label_key(text)) or self._spelled.get(label_key(SHORTHAND.get(text, "")), set())
        labels = {label for label in labels if label.catalog_id} or labels
        return next(iter(labels)) if len(labels) == 1 else None

    def of_species(self, species: str) -> Label | None:
        """The general class that says no more than this species."""
        label = self.named(species)
        return label if label and label.species == species and not label.catalog_id else self.named("unknown")

    def of_export(self, typed: str, species: str, *, by_machine: bool) -> Meaning:
        """The meaning of a label in one of Orchive's exports. It is a name, and never means another species here."""
        name, unsure = typed.replace("?", "").strip(), "?" in typed
        if not name:
            return Meaning(self.of_species(species), unsure) if by_machine else Meaning(unsure=unsure, unstated=True)
        if (label := self.named(name)) and label.species == species:
            return Meaning(label, unsure)
        return Meaning(self.of_species(species), unsure, unclear=True)

    def of_row(self, typed: str, species: str, *, by_machine: bool) -> Meaning:
        """The meaning of a row's label, or else of its species. What is plainly no orca gets a general class."""
        if by_machine and typed in ("0", "1"):
            return Meaning(skip=typed == "0", unstated=True)
        code = SPECIES_CODES.get(species.casefold().strip("? "))
        of_species = self.meaning(code + "?" * ("?" in species) if code else species)
        meaning = of_species if typed == species else self.meaning(typed)
        text = KILLER_WHALE.sub(ORCA, (code or species or typed).casefold().replace("_", " "))
        is_not_orca = bool(OTHER_WHALE.search(species or typed) or NEGATION.search(text))
        named = species_in(text, ORCA if ecotype_in(text) else "")
        named = "" if named == ORCA and is_not_orca else named
        if (label := meaning.label) and label.species == ORCA and named != ORCA:
            # A whistle or a call is an orca's only where no other species is given, and never on a detector's word.
            if (
                species
                and not of_species.unstated
                and not RESIDENT.search(text)
                and not (of_species.label and of_species.label.species == ORCA)
            ):
                return Meaning(of_species.label or self.of_species(named), meaning.unsure, unclear=True)
            if by_machine and not label.catalog_id and not meaning.pods:
                return Meaning(unsure=meaning.unsure, unstated=True)
        if not meaning.unclear:
            return meaning
        if of_species.label:
            return replace(meaning, label=of_species.label)
        if not is_not_orca and named != ORCA and re.match(rf"{TYPE}\b", text, re.IGNORECASE):
            return replace(meaning, unstated=by_machine)
        if named == ORCA and not by_machine:
            return meaning
        is_stated = by_machine or species or named or OTHER_WHALE.search(typed)
        return replace(meaning, label=self.of_species(named)) if is_stated else meaning

    def meaning(self, typed: str) -> Meaning:
        unsure = "?" in typed
        text = re.sub(r"^#?vn\s*@.*|^#vn$", "vn", typed.casefold().replace("?", " ").strip())
        if not text:
            return Meaning(unsure=unsure, unstated=True)
        if label := self.named(text):
            return Meaning(label, unsure)
        if text in SILENCE:
            return Meaning(skip=True)
        text = KILLER_WHALE.sub("orca", text.replace("_", " "))
        pods = NAMED_POD.findall(text)
        if CLICK_LOGGER.search(text) or any(species_in(pod, ORCA) != ORCA for pod in pods):
            return Meaning(unsure=unsure, unclear=True)
        rest = NAMED_POD.sub(" ", text)
        words = [rest] if self.named(rest) else [word for word in re.split(r"[\s,_()-]+", rest) if word]
        if words == [UNLABELLED] and (named := read_pods(",".join(pods))) is not None:
            return Meaning(None, unsure, named, unstated=True)
        labels, understood, is_orca = [], True, bool(pods or ORCA_WORDS & set(words))
        for word in words:
            if word in DESCRIPTIONS or word in ORCA_WORDS:
                continue
            if label := self.named(word):
                labels.append(label)
            elif matriline := MATRILINE.fullmatch(word):
                pods.append(matriline[1])
            else:
                understood = False
        if not labels and is_orca:
            labels = list(filter(None, [self.named("orca")]))
        several = len(labels) > 1 or (labels and labels[0].catalog_id and PLURALS & set(words))
        named = read_pods(",".join(pods))
        if several or not labels or not understood or named is None:
            stated = None if DOUBT_WORD.search(text) else read_pods(",".join(NAMED_POD.findall(text)))
            return Meaning(None, unsure, stated or (), unclear=True)
        return Meaning(labels[0], unsure, named)
