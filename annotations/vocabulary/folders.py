"""A folder of labelled calls: with labels.csv, a HALLO index, a folder per type, or names like S02ii-J-3.wav."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from analysis.audio.reading import AUDIO_SUFFIXES
from annotations.core.cells import NO_VALUE
from annotations.core.errors import Refused
from annotations.core.tables import Row, read_table
from annotations.vocabulary.hallo import read_hallo
from annotations.vocabulary.pods import DOUBT_WORD, POD, read_pods
from annotations.vocabulary.spelling import label_key

MOST_CLIPS = 20_000
YAML = (".yaml", ".yml")
SOUND_SUFFIXES = AUDIO_SUFFIXES | {".aac", ".au", ".caf", ".m4a", ".mp4", ".w64", ".webm", ".wma", ".wv"}
"""The suffixes of files that are taken for sounds. Some may prove unreadable, which is then named as a problem."""
SYSTEM_FILES = re.compile(r"(^|/)(__MACOSX/|\.[^/]*/|\._|\.DS_Store$|Thumbs\.db$|desktop\.ini$)")
"""What systems leave in a folder, and nobody chose to send."""
COLUMNS = {
    "file": ("filename", "path", "clip", "wav file", "sound file"),
    "label": ("type", "call type", "call", "class"),
    "subtype": (),
    "pods": ("pod",),
    "group": (),
}
TYPE = r"(?P<type>[a-z]{1,3} ?\d{1,3}(?:\.\d)?) ?(?P<subtype>[ivx]{0,4})"
CLIP_NAME = re.compile(rf"{TYPE}(?:[-_](?P<pods>(?:{POD})(?:[,+&] ?(?:{POD}))*))?(?:[-_ (].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class LabelledFile:
    path: Path
    call_type: str
    subtype: str = ""
    pods: tuple[str, ...] = ()
    group: str = ""
    band: tuple[float, float] | None = None


@dataclass
class LabelledFolder:
    files: list[LabelledFile] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What is wrong, each naming a file or a line of the table."""
    notes: list[str] = field(default_factory=list)
    """Likewise, for what is no fault: with these, every file is accounted for."""


def read_folder(folder: Path, clips_in: Path | None = None) -> LabelledFolder:
    """The labelled calls of a folder.

    `folder` may be the index itself, and `clips_in` is where its clips are if they lie elsewhere.
    """
    named = [folder] if folder.is_file() and folder.suffix.lower() in (*YAML, ".csv", ".tsv") else []
    files = _files(folder.parent if named else folder)
    beside = _files(clips_in) if clips_in else files
    clips = _clips(beside)
    tables = named or [path for path in files if path.name.lower() in ("labels.csv", "labels.tsv")]
    if len(tables) > 1:
        raise Refused(f"it holds several tables of labels: {', '.join(str(t.relative_to(folder)) for t in tables[:3])}")
    tables = tables or [path for path in files if path.suffix.lower() in YAML and b"wav-file" in path.read_bytes()][:1]
    if not clips:
        raise Refused(
            f"the clips of {tables[0].name} are not with it; give their folder with --clips"
            if tables
            else "it holds no audio files"
        )
    found = _from_index(tables[0], clips) if tables else _from_names(clips_in or folder, clips)
    within = clips_in or (folder.parent if named else folder)
    for path in sorted(set(beside) - {*clips, *tables}):
        cause = "it is hidden" if path.name.startswith(".") else "its name is not that of a sound file or of labels.csv"
        found.notes.append(f"{path.relative_to(within)}: passed over, as {cause}")
    return found


def _files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise Refused(f"{folder.name} is not a folder" if folder.exists() else f"there is no folder {folder.name}")
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in files if not SYSTEM_FILES.search(path.relative_to(folder).as_posix()))


def _clips(files: list[Path]) -> list[Path]:
    clips = [path for path in files if path.suffix.lower() in SOUND_SUFFIXES and not path.name.startswith(".")]
    if len(clips) > MOST_CLIPS:
        raise Refused(f"it holds more than {MOST_CLIPS:,} audio files")
    return clips


def _from_index(index: Path, clips: list[Path]) -> LabelledFolder:
    try:
        rows = read_hallo(index) if index.suffix.lower() in YAML else read_table(index, COLUMNS, ["file", "label"])
        return _from_rows(index, rows, clips)
    except Refused as error:
        raise Refused(f"{index.name}: {error}") from error


def split_subtype(label: str) -> tuple[str, str]:
    """A label's type and its subtype.

    >>> split_subtype("S02iii"), split_subtype("N4"), split_subtype("upsweep")
    (('S02', 'iii'), ('N4', ''), ('upsweep', ''))
    """
    match = re.fullmatch(TYPE, label, re.IGNORECASE)
    return (match["type"], match["subtype"].lower()) if match else (label, "")


def _from_names(folder: Path, clips: list[Path]) -> LabelledFolder:
    found = LabelledFolder()
    several_folders = len({clip.parent for clip in clips}) > 1
    for clip in clips:
        name = CLIP_NAME.fullmatch(clip.stem)
        parent = clip.parent.name.strip() if clip.parent != folder else ""
        pods = _pods_in_name(name) if name else ()
        is_type = re.fullmatch(TYPE, parent, re.IGNORECASE) and parent.upper() not in pods
        # A folder may be a pod's or a year's, so a name that is plainly a type's, such as S01 or N4, comes first.
        if is_type or (parent and several_folders and not (name and name["type"].isupper())):
            call_type, subtype = split_subtype(parent)
            if name and label_key(name["type"]) == label_key(call_type):
                found.files.append(LabelledFile(clip, call_type, subtype or name["subtype"].lower(), pods))
            else:
                found.files.append(LabelledFile(clip, call_type, subtype))
        elif name:
            found.files.append(LabelledFile(clip, name["type"], name["subtype"].lower(), pods))
        else:
            found.problems.append(
                f"{clip.relative_to(folder)}: its call type is unknown; name it like S02ii-J-3.wav, "
                "put it in a folder named for its type, or list it in labels.csv"
            )
    return found


def _pods_in_name(name: re.Match[str]) -> tuple[str, ...]:
    """The pods of a clip's name. There are none in "S01-J or K-1", nor in "S01_v2", which is a second take."""
    pods = name["pods"] or ""
    is_take = pods.islower() and name["type"].isupper() and pods[0] not in "jkl"
    return () if is_take or DOUBT_WORD.search(name[0].replace("_", " ")) else read_pods(pods) or ()


def _spelling(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold().replace("\\", "/").removeprefix("./")


def _from_rows(table: Path, rows: Iterable[Row], clips: list[Path]) -> LabelledFolder:
    spelled = defaultdict(list)
    for clip in clips:
        within = clip.relative_to(table.parent) if clip.is_relative_to(table.parent) else clip
        for spelling in {_spelling(text) for text in (within.as_posix(), clip.name, clip.stem)}:
            spelled[spelling].append(clip)
    found, listed = LabelledFolder(), set()
    for line, cells, spilled, _ in rows:
        cells |= {name: "" for name in ("label", "subtype", "group") if cells[name].lower() in NO_VALUE}
        parts = _spelling(cells["file"]).split("/")
        matches = next(filter(None, (spelled.get("/".join(parts[skip:])) for skip in range(len(parts)))), [])
        matches = [clip for clip in matches if clip == table.parent / cells["file"]] or matches
        listed.update(matches)
        where = f"{table.name}, line {line}"
        if spilled:
            found.problems.append(f"{where}: it has more cells than the header; quote a cell that holds a separator")
        elif len(matches) != 1:
            found.problems.append(f"{where}: {'several files are' if matches else 'no file is'} named {cells['file']}")
        elif not label_key(cells["label"]):
            found.problems.append(f"{where}: {cells['file']} has no label")
        elif "?" in cells["label"]:
            found.problems.append(f"{where}: the label {cells['label']} is unsure, and a reference must be sure")
        else:
            call_type, subtype = split_subtype(cells["label"])
            subtype, pods = cells["subtype"].lower() or subtype, read_pods(cells["pods"])
            if pods is None:
                found.notes.append(f"{where}: {cells['file']} gets no pod, as “{cells['pods']}” names none for sure")
            found.files.append(LabelledFile(matches[0], call_type, subtype, pods or (), cells["group"]))
    found.problems += [f"{clip.name}: it is not listed in {table.name}" for clip in clips if clip not in listed]
    return found
