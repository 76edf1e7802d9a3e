from datetime import date

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

DAY_LIMITS = [MinValueValidator(date(1900, 1, 1)), MaxValueValidator(date(2199, 12, 31))]


def day_field(label: str) -> forms.DateField:
    return forms.DateField(label=label, required=False, validators=DAY_LIMITS, widget=forms.DateInput({"type": "date"}))
