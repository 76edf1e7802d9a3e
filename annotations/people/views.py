from allauth.account.forms import ReauthenticateForm, SignupForm
from allauth.account.views import password_reset
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, logout
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotations.core.errors import Refused
from annotations.people.closure import close_account
from annotations.people.links import is_first_admin_token, password_reset_path
from annotations.people.models import Level, RightsRequest, Token, User
from annotations.people.rights import person, requires

ACCOUNT_LEVELS = {str(level): level for level in Level if level >= Level.ACCOUNT}


@never_cache
def first_admin(request: HttpRequest, token: str) -> HttpResponse:
    if not is_first_admin_token(token):
        message = "This link has been used or has expired. While there is no admin, starting the site prints a new one."
        return render(request, "refused.html", {"message": message}, status=404)
    form = SignupForm(request.POST or None)
    if form.is_valid():
        with transaction.atomic():
            admin = form.save(request)
            admin.set_level(Level.ADMIN)
        login(request, admin)
        messages.success(request, "You are this site's admin. Add a catalog and recordings from the Manage menu.")
        return redirect(settings.LOGIN_REDIRECT_URL)
    return render(request, "people/first_admin.html", {"form": form})


def forgotten_password(request: HttpRequest) -> HttpResponse:
    response: HttpResponse = password_reset(request) if settings.HAS_MAIL else render(request, "people/no_mail.html")
    return response


class RightsRequestForm(forms.ModelForm[RightsRequest]):
    class Meta:
        model = RightsRequest
        fields = ["message"]
        labels = {"message": "Tell the admins about yourself (optional)"}
        widgets = {"message": forms.Textarea({"rows": 3})}


@requires(Level.ACCOUNT)
def account(request: HttpRequest) -> HttpResponse:
    me = person(request)
    wanted = Level(me.level + 1) if me.level < Level.EXPERT else None
    form = RightsRequestForm(request.POST or None)
    if wanted and form.is_valid():
        RightsRequest.objects.update_or_create(person=me, defaults={"level": wanted, **form.cleaned_data})
        return redirect("account")
    asked = RightsRequest.objects.filter(person=me).first()
    return render(request, "people/account.html", {"form": form, "wanted": wanted, "asked": asked})


class TokenForm(forms.ModelForm[Token]):
    class Meta:
        model = Token
        fields = ["name"]
        labels = {"name": "What it is for"}


@never_cache
@requires(Level.ACCOUNT)
def tokens(request: HttpRequest) -> HttpResponse:
    form = TokenForm(request.POST or None)
    if form.is_valid():
        # The secret waits in the session for the next page, so that a reload sends nothing again.
        if secret := Token.issue(person(request), form.cleaned_data["name"]):
            request.session["new_token"] = secret
        if "new_token" in request.session:
            return redirect("tokens")
        form.add_error("name", "You already have a token of that name. Revoke it, or choose another name.")
    context = {"form": form, "secret": request.session.pop("new_token", None), "tokens": person(request).tokens.all()}
    return render(request, "people/tokens.html", context)


@require_POST
@requires(Level.ACCOUNT)
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    if person(request).tokens.filter(pk=pk).delete()[0]:
        messages.success(request, "The token was revoked.")
    return redirect("tokens")


@requires(Level.ACCOUNT)
def close(request: HttpRequest) -> HttpResponse:
    form = ReauthenticateForm(request.POST or None, user=request.user)
    if not form.is_valid():
        return render(request, "people/close.html", {"form": form})
    close_account(person(request))
    logout(request)
    messages.success(request, "Your account is closed. Thank you for your work.")
    return redirect("/")


@requires(Level.ADMIN)
def people(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("q", "").replace("\0", "")
    found = User.objects.filter(is_active=True, username__icontains=text).prefetch_related("groups")
    context = {
        "requests": RightsRequest.objects.select_related("person"),
        "page": Paginator(found.order_by("-date_joined"), 50).get_page(request.GET.get("page")),
        "levels": list(ACCOUNT_LEVELS),
        "q": text,
    }
    return render(request, "people/people.html", context)


@require_POST
@requires(Level.ADMIN)
def set_level(request: HttpRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk, is_active=True)
    level = ACCOUNT_LEVELS.get(request.POST.get("level", ""))
    if level is None:
        raise Refused(f"Choose one of these levels: {', '.join(ACCOUNT_LEVELS)}.")
    user.set_level(level)
    messages.success(request, f"{user} now has the rights of an {level}.")
    return redirect("people" if user != request.user or level == Level.ADMIN else "account")


@require_POST
@requires(Level.ADMIN)
def decline_request(request: HttpRequest, pk: int) -> HttpResponse:
    RightsRequest.objects.filter(person=pk).delete()
    messages.success(request, "The request was declined.")
    return redirect("people")


@never_cache
@require_POST
@requires(Level.ADMIN)
def reset_link(request: HttpRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk, is_active=True)
    link = request.build_absolute_uri(password_reset_path(user))
    return render(request, "people/reset_link.html", {"person": user, "link": link})
