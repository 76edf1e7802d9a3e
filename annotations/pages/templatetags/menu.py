from django import template
from django.http import HttpRequest

from annotations.pages.menu import Menu, menu_for
from annotations.people.models import level_of

register = template.Library()


@register.simple_tag
def site_menu(request: HttpRequest) -> Menu:
    return menu_for(request.path, level_of(request.user))
