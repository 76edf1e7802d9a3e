"""The YAML index of the HALLO call catalog viewer."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from annotations.core.errors import Refused
from annotations.core.tables import Row, read_text


def read_hallo(path: Path) -> Iterator[Row]:
    """Each entry of `calls`, as a row of labels.csv. All is read as text, where YAML would take pod N for false."""
    try:
        document = yaml.compose(read_text(path), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise Refused(f"it is not valid YAML: {' '.join(str(error).split())[:200]}") from error
    calls = _fields(document).get("calls")
    if not isinstance(calls, yaml.SequenceNode):
        raise Refused("it has no list named calls")
    for entry in calls.value:
        text = {name: _text(node) for name, node in _fields(entry).items()}
        pods = f"{text.get('pod', '')},{text.get('matrilines', '')}".strip(",")
        cells = {"file": text.get("wav-file", ""), "label": text.get("call-type", ""), "pods": pods}
        yield Row(entry.start_mark.line + 1, {**cells, "subtype": "", "group": ""}, spilled=False)


def _fields(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return {_text(key).lower().replace("_", "-"): value for key, value in pairs}


def _text(node: yaml.Node) -> str:
    parts = node.value if isinstance(node, yaml.SequenceNode) else [node]
    scalars = [part for part in parts if isinstance(part, yaml.ScalarNode) and not part.tag.endswith(":null")]
    return ",".join(part.value for part in scalars).strip()
