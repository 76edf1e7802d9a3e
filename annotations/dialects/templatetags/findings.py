from typing import Any

from django import template

from annotations.dialects import wording
from annotations.dialects.findings import Findings

register = template.Library()

for words in (
    *(wording.amount, wording.is_significant, wording.left_out_text, wording.p_clause, wording.p_text),
    *(wording.sample_size, wording.with_interval),
):
    register.filter(words.__name__, words)


@register.filter
def of_group(values: Findings, group: Findings) -> Any:
    return values.get(group["name"])
