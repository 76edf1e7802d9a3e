"""The general classes that every site has, and the species and ecotypes that a name can state."""

import re

ORCA = "orca"
UNKNOWN = "unknown"
GENERAL_CLASSES = {
    "orca call": ORCA,
    "variable call": ORCA,
    "whistle": ORCA,
    "echolocation": "",
    "rub": "",
    "boat": "",
    "voice-over": "",
    "background": "",
    "humpback": "humpback",
    "dolphin": "dolphin",
    "sea lion": "sea lion",
    "seal": "seal",
    "fish": "fish",
    "sonar": "",
    UNKNOWN: "",
}
"""The general classes, each with its species.

Clicks and rubbing have none, since they do not show that an orca called.
"""

_SPECIES = {
    ORCA: r"orcas?|killer whales?",
    "humpback": r"humpbacks?",
    "dolphin": r"dolphins?",
    "sea lion": r"sea ?lions?",
    "seal": r"seals?",
    "fish": r"fish",
    "sperm whale": r"sperm whales?",
    "pilot whale": r"pilot whales?",
    "grey whale": r"gr[ae]y whales?",
    "bowhead": r"bowheads?",
    "beluga": r"belugas?",
    "": r"sonar|boats?|ships?|vessels?|noise",
}
ECOTYPES = {
    "Southern Resident": r"southern residents?|srkws?",
    "Northern Resident": r"northern residents?|nrkws?",
    "Bigg's": r"bigg ?s|transients?|tkws?",
    "Offshore": r"offshores?|okws?",
}


def _stated(name: str, patterns: dict[str, str], otherwise: str) -> str:
    words = re.sub(r"[\W\d_]+", " ", name.casefold())
    return next((value for value, pattern in patterns.items() if re.search(rf"\b({pattern})\b", words)), otherwise)


def species_in(name: str, otherwise: str) -> str:
    """The species that a label's name states, or else `otherwise`.

    >>> species_in("Humpback_song2", ORCA), species_in("S01", ORCA), species_in("ship", ORCA)
    ('humpback', 'orca', '')
    """
    return _stated(name, _SPECIES, otherwise)


def ecotype_in(name: str, otherwise: str = "") -> str:
    """The ecotype that a name states, or else `otherwise`.

    >>> ecotype_in("Bigg’s of the Salish Sea"), ecotype_in("SRKW-2024"), ecotype_in("Norway")
    ("Bigg's", 'Southern Resident', '')
    """
    return _stated(name, ECOTYPES, otherwise)
