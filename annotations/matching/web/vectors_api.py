"""Calls' vectors, for a lab's own clustering and models."""

from typing import Any

import numpy as np
from django.db.models import Prefetch, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, serializers

from annotations.calls.filters import CallFilter
from annotations.calls.models import Call
from annotations.core.validation import validated
from annotations.matching.models import Features


def _features(call: Call) -> Features | None:
    """A call's features, if they were made for the bounds that it has now."""
    features: Features | None = getattr(call, "features", None)
    return features if features and features.key == call.key else None


class CallVector(serializers.ModelSerializer[Call]):
    id = serializers.UUIDField(source="lead_id", help_text="That of its lead annotation or proposal.")
    label_name = serializers.CharField(source="label.name", allow_null=True, help_text="A person's.")
    status = serializers.CharField()
    method = serializers.SerializerMethodField(help_text="Only the vectors of one method can be compared.")
    vector = serializers.SerializerMethodField(help_text="Null until a worker has described the call.")

    class Meta:
        model = Call
        fields = ["id", "recording", "channel", "start_s", "end_s", "label", "label_name", "status", "method", "vector"]

    def get_method(self, call: Call) -> str | None:
        return features.method if (features := _features(call)) else None

    def get_vector(self, call: Call) -> list[float] | None:
        features = _features(call)
        return np.frombuffer(features.vector, np.float32).astype(float).round(6).tolist() if features else None


class VectorsQuery(serializers.Serializer[Any]):
    proposals = serializers.BooleanField(default=False, help_text="List the likely proposals, and not people's calls.")


@extend_schema_view(get=extend_schema(parameters=[VectorsQuery]))
class VectorList(generics.ListAPIView[Call]):
    """Each call once, with the vector by which similar calls are found. Catalog clips come only when asked for."""

    serializer_class = CallVector
    filterset_class = CallFilter
    queryset = Call.objects.none()

    def get_queryset(self) -> QuerySet[Call]:
        asked, calls = self.request.query_params, Call.objects.visible_to(self.request.user)
        calls = calls.proposed() if validated(VectorsQuery(data=asked))["proposals"] else calls.annotated()
        calls = calls if asked.get("recording") or asked.get("collection") else calls.in_archive()
        calls = calls if asked.get("channel") else calls.without_twins()
        return calls.prefetch_related("label", Prefetch("features", Features.objects.defer("frames")))
