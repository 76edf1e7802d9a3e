"""Keeping a settings page that was left open from undoing what somebody else has saved since."""

from datetime import datetime
from typing import Any

from django import forms

from annotations.core.digests import digest

SEEN = "seen"


class RefusesStale(forms.BaseForm):
    """A form that remembers what it showed, and is invalid if saving it would overwrite a later change.

    Every form that edits something stored, and sends all of its fields at once, inherits this.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields[SEEN] = forms.CharField(
            required=False, widget=forms.HiddenInput, initial=lambda: " ".join(self._digests().values())
        )

    def _digests(self) -> dict[str, str]:
        """A digest of each field's stored value, by the field's name."""
        return {name: digest(name, _plain(self[name].initial))[:10] for name in self.fields if name != SEEN}

    def full_clean(self) -> None:
        super().full_clean()
        if not (self.is_bound and (seen := self.cleaned_data.pop(SEEN, "").split())):
            return
        since = [name for name, stamp in self._digests().items() if stamp not in seen]
        if overwritten := [f"“{self[name].label}”" for name in since if name in self.changed_data]:
            self.add_error(
                None,
                f"Somebody has changed {' and '.join(overwritten)} since you opened this page, so nothing was saved. "
                "Copy what you need of your text, and open the page again.",
            )


def _plain(value: Any) -> Any:
    """A field's value in a form that depends on neither a list's order nor the active time zone."""
    if isinstance(value, list):
        return sorted(map(_plain, value))
    return value.timestamp() if isinstance(value, datetime) else str(getattr(value, "pk", value))
