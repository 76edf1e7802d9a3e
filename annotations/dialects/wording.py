"""Findings in words, for pages, figures and commands alike."""

from annotations.dialects.findings import Findings

CANNOT_BE_TOLD = "cannot be told"
SIGNIFICANT = 0.05
TYPED_BY = {
    "people": "Types are people's.",
    "machine": "Types are the machine's.",
    "both": "Types are people's, or else the machine's.",
}


def is_significant(p: object) -> bool:
    return isinstance(p, float) and p < SIGNIFICANT


def p_clause(p: float | None) -> str:
    """
    >>> p_clause(0.5), p_clause(0.0001), p_clause(None)
    ('p = 0.50', 'p < 0.001', 'cannot be told')
    """
    return CANNOT_BE_TOLD if p is None else f"p = {p_text(p)}".replace("= <", "<")


def p_text(p: float | None) -> str:
    """
    >>> p_text(0.0286), p_text(0.0001), p_text(0.5), p_text(None)
    ('0.029', '< 0.001', '0.50', 'cannot be told')
    """
    return CANNOT_BE_TOLD if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def amount(value: float | None, unit: str = "") -> str:
    """A value to the precision that suits its unit.

    >>> amount(1234.5678, "Hz"), amount(-0.0123, "s"), amount(-0.001), amount(None)
    ('1,235', '-0.012', '0.00', '–')
    """
    return "–" if value is None else f"{value:z,.{ {'Hz': 0, 's': 3}.get(unit, 2) }f}"


def with_interval(found: Findings | None, unit: str = "") -> str:
    """
    >>> with_interval({"value": 40, "low": -2, "high": 82}, "Hz")
    '40 (-2 to 82)'
    """
    if not found or found["low"] is None:
        return amount(found["value"] if found else None, unit)
    return f"{amount(found['value'], unit)} ({amount(found['low'], unit)} to {amount(found['high'], unit)})"


def counted(number: int, noun: str) -> str:
    """
    >>> counted(1, "call"), counted(1200, "call")
    ('1 call', '1,200 calls')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sample_size(group: Findings) -> str:
    return f"{counted(group['calls'], 'call')}, {counted(group['encounters'], 'encounter')}"


def left_out_text(findings: Findings) -> str:
    return "; ".join(f"{counted(row['calls'], 'call')} {row['reason']}" for row in findings["left_out"])
