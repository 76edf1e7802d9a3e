from typing import Any

from rest_framework.serializers import Serializer


def validated(serializer: Serializer[Any]) -> dict[str, Any]:
    """What a request holds, or a 400 that says what is wrong with it."""
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
