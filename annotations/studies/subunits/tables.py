"""A study's findings as the tables of Shapiro, Tyack and Seneff, for the terminal, the page and CSV alike."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from annotations.studies.evaluations.tables import Table
from annotations.vocabulary.spelling import label_key

Findings: TypeAlias = Mapping[str, Any]
"""An `analysis.subunits.results.Findings` as plain data."""

VOICE_ROWS = {"any": "all call types", "both": "both voices", "low": "low voice alone", "high": "high voice alone"}


def study_tables(findings: Findings) -> dict[str, Table]:
    """A study's tables, by the name of the file that each downloads as. One with no rows is left out."""
    tables = {
        "models": Table(
            "Error of each model",
            ["model", "error", "± across splits", "units"],
            [
                (each["model"], f"{each['error']:.3f}", f"{each['standard_error']:.3f}", each["units"])
                for each in findings["models"]
            ],
        ),
        "spellings": Table(
            "Call types spelled in subunits",
            ["call type", "calls", "low voice", "high voice", "share cut this way", "built from"],
            [
                (
                    each["label"],
                    each["calls"],
                    *(" ".join(each[voice]) for voice in ("low", "high")),
                    f"{each['share']:.2f}",
                    each["built_from"],
                )
                for each in spellings(findings)
            ],
        ),
        "table-1": _other_calls(findings),
        "table-2": Table(
            "Table 2: what call types are built from",
            ["call types", "own subunits only", "shared subunits only", "a mixture"],
            [(VOICE_ROWS[row["voices"]], row["own"], row["shared"], row["mixed"]) for row in findings["composition"]],
        ),
        "left-out": Table(
            "Left out",
            ["reason", "calls", "types lost"],
            [(each["reason"], len(each["keys"]), ", ".join(each["labels"])) for each in findings["left_out"]],
        ),
    }
    return {name: table for name, table in tables.items() if table.rows}


def held_out_text(findings: Findings) -> str:
    """What the errors were measured on. Studies of the method's first version all held out single calls."""
    held = findings.get("held_out")
    if held and held["by"] == "days":
        undated, untested = held["undated_calls"], ", ".join(sorted(held["untested_types"], key=label_key))
        return (
            f"Splits held out whole days, of which there are {held['days']:,}."
            + f" Calls of no known day, held out singly: {undated:,}." * bool(undated)
            + f" Types heard on one day only, and so never scored: {untested}." * bool(untested)
        )
    why = "as in the paper"
    if held and findings["settings"]["hold_out"] == "days":
        why = "since no type was heard on two days" if held["days"] else "since their days are not known"
    return f"Splits held out single calls, {why}, so errors on another day's calls will be higher."


def spellings(findings: Findings) -> list[dict[str, Any]]:
    """The call types' spellings, in catalog order."""
    return sorted(findings["spellings"], key=lambda each: label_key(each["label"]))


def split_errors(findings: Findings) -> Table:
    """The numbers behind Figure 4."""
    errors = zip(*(each["errors"] for each in findings["models"]), strict=True)
    rows = [(split, *row) for split, row in enumerate(errors, 1)]
    return Table("Error in each split", ["split", *(each["model"] for each in findings["models"])], rows)


def _other_calls(findings: Findings) -> Table:
    headings = ["fits better than this % of correct matches"]
    rows: dict[int, list[object]] = {}
    for others in findings["others"]:
        name, subunits = others["label"], others["subunits"]
        headings += [f"{name}: % of subunits", f"subunits, of {subunits}", f"calls with one, of {others['calls']}"]
        for each in others["thresholds"]:
            cells = [f"{100 * each['subunits'] / subunits:.1f}", each["subunits"], each["calls"]]
            rows.setdefault(each["percentile"], [each["percentile"]]).extend(cells)
    return Table("Table 1: how well other calls match the subunits", headings, list(rows.values()))
