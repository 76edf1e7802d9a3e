from django.http import FileResponse, Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from orchive.manual.pages import CONTENTS, manual_files, read_page


@require_safe
def manual(request: HttpRequest, name: str = CONTENTS) -> HttpResponseBase:
    """One of the manual's files. Addresses are the files' own paths, so the pages' relative links hold as written."""
    path = manual_files().get(name)
    if path is None:
        raise Http404
    if path.suffix == ".md":
        return render(request, "site/manual.html", {"page": read_page(path), "is_contents": name == CONTENTS})
    is_picture = path.suffix == ".webp"
    return FileResponse(
        path.open("rb"), as_attachment=not is_picture, content_type="image/webp" if is_picture else None
    )
