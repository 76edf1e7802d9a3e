"""Which part of the manual each page's Help opens."""

import re

from annotations.people.models import Level

TOPICS = {
    r"recordings/\d+/(settings|move)/|recordings/edit/|upload/|collections/(new/|\d+/(settings/)?)?$": (
        "guides/expert.md#add-recordings"
    ),
    r"recordings/tapes/|imports/logbooks/|(collections/\d+/)?pages/": "guides/expert.md#date-a-cassette",
    r"campaigns/|collections/\d+/campaign/": "guides/expert.md#run-a-campaign",
    r"deployments/|collections/\d+/(deployments|unclaimed)/": "guides/expert.md#set-up-a-hydrophone",
    r"collections/": "reference/recordings.md#start-times",
    r"presence/confirm/": "guides/expert.md#confirm-hours",
    r"groups/": "guides/expert.md#name-groups",
    r"review/agreement/": "methods/agreement.md#volunteers-and-experts",
    r"review/": "guides/expert.md#verify-labels",
    r"catalogs/(add|start|\d+/(curate|edit|publish))|labels/": "guides/expert.md#add-a-catalog",
    r"terms/": "reference/annotating.md#your-own-labels-and-fields",
    r"detection/models/": "guides/admin.md#add-your-own-model",
    r"detection/": "guides/researcher.md#validate-a-detector",
    r"imports/": "guides/researcher.md#import-annotations",
    r"export/": "guides/researcher.md#export-annotations",
    r"releases/": "guides/researcher.md#make-a-release",
    r"catalogs/\d+/(repertoires|sequences)/": "guides/researcher.md#compare-dialects",
    r"studies/": "guides/researcher.md#study-subunits",
    r"evaluations/": "reference/catalogs.md#evaluating-suggestions",
    r"presence/makara/": "reference/presence.md#downloads",
    r"presence/": "guides/visitor.md#see-when-whales-were-heard",
    r"encounters/|whales/": "guides/visitor.md#listen-to-an-encounter",
    r"calls/$|catalogs/|types/|drill/": "guides/visitor.md#learn-the-calls",
    r"game/": "guides/visitor.md#play-the-game",
    r"search/|recordings/$": "guides/visitor.md#find-a-sound",
    r"statistics/": "reference/browsing.md#what-is-counted",
    r"recordings/\d+/": "guides/volunteer.md#box-and-label-a-call",
    r"my-work/|inbox/|calls/": "guides/volunteer.md#ask-and-get-feedback",
    r"account/tokens/|api/": "reference/api.md",
    r"accounts?/": "guides/volunteer.md#get-started",
    r"people/": "guides/admin.md#grant-rights",
    r"status/": "guides/admin.md#keep-it-running",
    r"first-admin/|sample/": "guides/admin.md#start-a-site",
    r"lab/": "guides/admin.md#make-it-yours",
}
"""By a pattern for the start of the address. The first that fits holds."""
GUIDES = {
    Level.PUBLIC: "guides/visitor.md",
    Level.ACCOUNT: "guides/visitor.md",
    Level.ANNOTATOR: "guides/volunteer.md",
    Level.EXPERT: "guides/expert.md",
    Level.ADMIN: "guides/admin.md",
}


def topic_for(path: str, level: Level) -> str:
    """The manual's page and anchor for an address, or else the guide for the reader's role."""
    return next((topic for start, topic in TOPICS.items() if re.match(f"/(?:{start})", path)), GUIDES[level])
