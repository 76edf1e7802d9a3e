from importlib.util import find_spec

from django.conf import settings
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from orchive.health import healthz

_modules = [f"{app}.urls" for app in settings.INSTALLED_APPS if app.startswith("annotations.")]

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    *(path("", include(module)) for module in _modules if find_spec(module)),
]
