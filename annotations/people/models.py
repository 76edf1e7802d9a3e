import hashlib
import secrets
from enum import IntEnum
from functools import cached_property
from typing import Any, TypeAlias

from django.contrib.auth.models import AbstractUser, AnonymousUser, Group, Permission
from django.core.validators import MaxLengthValidator, RegexValidator
from django.db import models, transaction
from django.db.models.functions import Coalesce

from annotations.core.errors import Refused
from annotations.core.prepared import first, prepared

USERNAME_VALIDATORS = [
    MaxLengthValidator(40),
    RegexValidator(
        r"^\w[\w.-]*\Z",
        "Your name is shown beside your work, so it cannot be an e-mail address. Use letters, digits and . - _",
    ),
]


class Level(IntEnum):
    """A level of rights. Each has the rights of those below it."""

    PUBLIC = 0
    ACCOUNT = 1
    ANNOTATOR = 2
    EXPERT = 3
    ADMIN = 4

    def __str__(self) -> str:
        return self.name.lower()


PERMISSIONS = {Level.ANNOTATOR: "annotate", Level.EXPERT: "verify", Level.ADMIN: "grant"}
"""The permission that each granted level adds. The level's group holds it and those below."""


class User(AbstractUser):
    preferences = models.JSONField(default=dict, blank=True)

    class Meta:
        permissions = [
            ("annotate", "Can draw and label calls"),
            ("verify", "Can verify calls, add recordings and curate catalogs"),
            ("grant", "Can grant and revoke rights"),
        ]

    @transaction.atomic
    def save(self, *args: Any, **kwargs: Any) -> None:
        """Save. A new password ends the person's tokens, since whoever knew the old one could have made some."""
        if self.pk and self._password is not None:  # type: ignore[attr-defined]
            self.tokens.all().delete()
        super().save(*args, **kwargs)

    @cached_property
    def level(self) -> Level:
        return Level(first(_stored_level(self.pk)) or 0) if self.is_active else Level.PUBLIC

    @transaction.atomic
    def set_level(self, level: Level) -> None:
        """Grant or revoke, which also answers the person's request."""
        Group.objects.select_for_update().get(name=str(Level.ADMIN))
        if level < Level.ADMIN and list(admins().values_list("pk", flat=True)[:2]) == [self.pk]:
            raise Refused("The site needs an admin. Make somebody else one first.")
        self.groups.set(Group.objects.filter(name=str(level)))
        self.is_superuser = False
        self.save(update_fields=["is_superuser"])
        RightsRequest.objects.filter(person=self).delete()
        self.level = level


def people_with_levels() -> models.QuerySet[Any]:
    """The open accounts, each with its `stored_level`: the highest whose permission one of its groups holds."""
    held = Permission.objects.filter(content_type__app_label="people", group__user=models.OuterRef("pk"))
    adds = models.Case(*(models.When(codename=name, then=int(level)) for level, name in PERMISSIONS.items()), default=0)
    highest = models.Subquery(held.annotate(level=adds).filter(level__gt=0).order_by("-level").values("level")[:1])
    level = models.Case(
        models.When(is_superuser=True, then=int(Level.ADMIN)), default=Coalesce(highest, int(Level.ACCOUNT))
    )
    return User.objects.filter(is_active=True).annotate(stored_level=level)


@prepared
def _stored_level(pk: int) -> models.QuerySet[User, int]:
    return people_with_levels().filter(pk=pk).values_list("stored_level", flat=True)


class RightsRequest(models.Model):
    """A person's wish for more rights, until an admin answers it."""

    person = models.OneToOneField(User, models.CASCADE, related_name="rights_request")
    level = models.PositiveSmallIntegerField(choices=[(int(x), str(x)) for x in (Level.ANNOTATOR, Level.EXPERT)])
    message = models.TextField(max_length=1000, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return f"{self.person} asks to be an {Level(self.level)}"


class Token(models.Model):
    """Lets a script act as a person. Only a hash is stored, so it is shown once."""

    person = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_on = models.DateField(null=True, blank=True)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()

    @classmethod
    def with_secret(cls, secret: str) -> "Token | None":
        return cls.objects.filter(digest=cls.digest_of(secret), person__is_active=True).select_related("person").first()

    @classmethod
    @transaction.atomic
    def issue(cls, person: User, name: str) -> str | None:
        """The new token's secret, or None if the person already has one of that name."""
        if User.objects.select_for_update().get(pk=person.pk).tokens.filter(name=name).exists():
            return None
        secret = f"orchive_{secrets.token_urlsafe(32)}"
        cls.objects.create(person=person, name=name, digest=cls.digest_of(secret))
        return secret


Visitor: TypeAlias = User | AnonymousUser


def level_of(visitor: Visitor) -> Level:
    return visitor.level if isinstance(visitor, User) else Level.PUBLIC


def admins() -> models.QuerySet[User]:
    in_group = User.groups.through.objects.filter(group__name=str(Level.ADMIN)).values("user")
    return User.objects.filter(models.Q(pk__in=in_group) | models.Q(is_superuser=True), is_active=True)


def create_groups() -> None:
    for level in PERMISSIONS:
        names = [name for lower, name in PERMISSIONS.items() if lower <= level]
        group, _ = Group.objects.get_or_create(name=str(level))
        group.permissions.set(Permission.objects.filter(content_type__app_label="people", codename__in=names))
