from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie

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
