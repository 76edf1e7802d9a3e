"""Praat's TextGrids."""

from praatio import textgrid

from annotations.people.models import Level


def test_a_textgrid_holds_overlaps_and_instants_and_comes_back(load, world, tape, tmp_path):
    load('start,end,label\n0.5,2,N4\n1,3,"""odd"""\n3.5,3.5,N4?', "--recording", tape.pk)
    response = world.client(Level.ACCOUNT).get("/api/exports/textgrid/")
    (tmp_path / "out.TextGrid").write_bytes(text := b"".join(response.streaming_content))
    tiers = textgrid.openTextgrid(tmp_path / "out.TextGrid", includeEmptyIntervals=False).tiers
    assert [tuple(entry) for tier in tiers for entry in tier.entries] == [
        (0.5, 2, "N4"),
        (1, 3, '"odd"'),
        (3.5, "N4?"),
    ]
    rows = load(text.decode(), "--recording", tape.pk, "--dry-run")["rows"]
    assert [(x["start_s"], x["end_s"], x["label"]) for x in rows] == [
        (0.5, 2, "N4"),
        (1, 3, '"odd"'),
        (3.5, 3.5, "N4?"),
    ]
