from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.csrf import ensure_csrf_cookie

from annotations.matching.groups.map_figure import map_figure
from annotations.matching.groups.models import Clustering
from annotations.people.models import Level
from annotations.people.rights import requires
from annotations.recordings.models import Collection


@ensure_csrf_cookie
@requires(Level.EXPERT)
def groups(request: HttpRequest) -> HttpResponse:
    collections = {str(each.pk): each for each in Collection.objects.visible_to(request.user).in_archive()}
    chosen = request.GET.get("collection") or (next(iter(collections)) if len(collections) == 1 else "")
    if chosen and chosen not in collections:
        raise Http404
    context = {"collections": collections.values(), "collection": collections.get(chosen)}
    return render(request, "groups/groups.html", context)


@requires(Level.EXPERT)
def map_download(request: HttpRequest, pk: str, suffix: str) -> HttpResponseBase:
    visible = Clustering.objects.filter(collection__in=Collection.objects.visible_to(request.user).in_archive())
    return map_figure(get_object_or_404(visible, pk=pk), request.user).response(request, suffix)
