from importlib.util import find_spec

from django.conf import settings
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from annotations.core.refusals import bad_request
from orchive import status
from orchive.health import healthz
from orchive.manual.views import manual

_modules = [f"{app}.urls" for app in settings.INSTALLED_APPS if app.startswith("annotations.")]

handler400 = bad_request

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs/", SpectacularSwaggerSplitView.as_view(template_name="site/api_docs.html"), name="api-docs"),
    path("help/", manual, name="manual"),
    path("help/<path:name>", manual, name="manual-file"),
    path("status/", status.status, name="status"),
    path("status/jobs/retry/", status.retry, name="retry-jobs"),
    path("status/jobs/<int:pk>/retry/", status.retry, name="retry-job"),
    path("status/storage/<int:pk>/", status.move_storage, name="move-storage"),
    *(path("", include(module)) for module in _modules if find_spec(module)),
]
