"""Settings, all from the environment. docs/reference/operating.md lists the variables."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
import platformdirs
from csp.constants import NONE, SELF

from orchive.home import open_home
from orchive.stamp import folder_stamp

django_stubs_ext.monkeypatch()
env = environ.Env()

ORCHIVE_HOME = open_home(Path(env.str("ORCHIVE_HOME", "") or platformdirs.user_data_dir("orchive", appauthor=False)))
SECRET_KEY = env.str("ORCHIVE_SECRET_KEY", "") or (ORCHIVE_HOME / "secret-key").read_text()
DEBUG = False

# A wheel holds templates/, static/ and docs/ inside this package, and a clone holds them beside it.
_package = Path(__file__).parent
_assets = _package if (_package / "templates").is_dir() else _package.parent
MANUAL_ROOT = _assets / "docs"

INSTALLED_APPS = [
    "orchive",
    "annotations.people",
    "annotations.jobs",
    "annotations.vocabulary",
    "annotations.recordings",
    "annotations.calls",
    "annotations.matching",
    "annotations.matching.groups",
    "annotations.detection",
    "annotations.detection.lab_models",
    "annotations.studies",
    "annotations.game",
    "annotations.review",
    "annotations.campaigns",
    "annotations.presence",
    "annotations.threads",
    "annotations.text_search",
    "annotations.logbooks",
    "annotations.exchange",
    "annotations.dialects",
    "annotations.pages",
    "annotations.pipeline",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "annotations.core.refusals.RefusalMiddleware",
]
ROOT_URLCONF = "orchive.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "annotations.people.rights.template_rights",
                "annotations.pages.lab.views.template_lab",
            ]
        },
    }
]
# Scripts import each other by relative name, so a stamp in the prefix gives each release's files addresses of their
# own, which a browser can keep for good.
STATIC_URL = f"/static/{folder_stamp(_assets / 'static')}/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_IMMUTABLE_FILE_TEST = r"^/static/\w+/(css|js)/"
TIME_ZONE = "UTC"
USE_I18N = False
DATA_UPLOAD_MAX_NUMBER_FILES = 200

# Storage

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_database: dict[str, Any]
if env.str("DATABASE_URL", ""):
    _database = env.db_url("DATABASE_URL")
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ORCHIVE_HOME / "orchive.sqlite3"}
if _database["ENGINE"].endswith("sqlite3"):
    # A deferred transaction fails at once, whatever the timeout, when it finds that another has written.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
CACHES = {
    # Sign-in limits are counted in the database, so they hold across processes and while Redis is down.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    "requests": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 100_000}},
}
ORCHIVE_TILE_CACHE_MB = int(env.str("ORCHIVE_TILE_CACHE_MB", "") or 2000)
ORCHIVE_DERIVED_MB = int(env.str("ORCHIVE_DERIVED_MB", "") or 6000)
ORCHIVE_BUCKET_CACHE_MB = int(env.str("ORCHIVE_BUCKET_CACHE_MB", "") or 2000)
ORCHIVE_ENCOUNTER_GAP_MINUTES = float(env.str("ORCHIVE_ENCOUNTER_GAP_MINUTES", "") or 15)

# Workers

REDIS_URL = env.str("REDIS_URL", "")
EMBEDDED_BROKER = ORCHIVE_HOME / "broker.sqlite3"
CELERY_BROKER_URL = REDIS_URL or f"sqla+sqlite:///{EMBEDDED_BROKER}"
# Sending gives up at once: nobody should wait on a dead broker for a job that the job table already holds.
CELERY_BROKER_TRANSPORT_OPTIONS = (
    {"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 5} if REDIS_URL else {"max_retries": 0}
)
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

# The network

ORCHIVE_URL = env.str("ORCHIVE_URL", "").rstrip("/")
_address = urlsplit(ORCHIVE_URL)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", *filter(None, [_address.hostname])]
CSRF_TRUSTED_ORIGINS = [ORCHIVE_URL] if ORCHIVE_URL else []
ALLAUTH_TRUSTED_PROXY_COUNT = int(env.str("ORCHIVE_PROXIES", "") or 0)
if _address.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # Subdomains and browsers' preload lists are for the domain's owner to claim, and hard to take back.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "blob:", "data:"],
        "media-src": [SELF, "blob:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

# Accounts

AUTH_USER_MODEL = "people.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
SESSION_COOKIE_AGE = 90 * 24 * 3600
HAS_MAIL = bool(env.str("EMAIL_URL", ""))
if HAS_MAIL:
    globals().update(env.email_url("EMAIL_URL"))
else:
    EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
DEFAULT_FROM_EMAIL = env.str("ORCHIVE_MAIL_FROM", "") or f"orchive@{_address.hostname or 'localhost'}"
EMAIL_TIMEOUT = 20
ACCOUNT_ADAPTER = "orchive.mail.AccountAdapter"
ACCOUNT_SIGNUP_FIELDS = ["username*", "email", "password1*", "password2*"]
ACCOUNT_SIGNUP_REDIRECT_URL = "account"
ACCOUNT_USERNAME_VALIDATORS = "annotations.people.models.USERNAME_VALIDATORS"
ACCOUNT_EMAIL_VERIFICATION = "optional" if HAS_MAIL else "none"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Orchive] "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_PREVENT_ENUMERATION = "strict"
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_SESSION_REMEMBER = True

# The API

ORCHIVE_REQUESTS_PER_MINUTE = int(env.str("ORCHIVE_REQUESTS_PER_MINUTE", "") or 12_000)
REST_FRAMEWORK = {
    # With tokens first, nobody signed in means 401, so a page can tell an expired sign-in from a lack of rights.
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "annotations.people.authentication.TokenAuthentication",
        "annotations.people.authentication.SessionAuthentication",
    ],
    "DEFAULT_THROTTLE_CLASSES": [
        "annotations.people.throttling.PerMinute",
        "annotations.people.throttling.WritesPerMinute",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["annotations.people.rights.HasLevel"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "annotations.core.paging.StableCursorPagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotations.core.refusals.api_refusal",
    "NUM_PROXIES": ALLAUTH_TRUSTED_PROXY_COUNT,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Orchive",
    "DESCRIPTION": "Times are seconds from a recording's start, frequencies are hertz, and channels count from 1.",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enums", "orchive.schema.add_refusals"],
    "ENUM_NAME_OVERRIDES": {
        "StatusEnum": "annotations.calls.choices.Status",
        "CallStatusEnum": "annotations.calls.choices.CallStatus",
        "SegmentActionEnum": "annotations.recordings.segments.edits.Action",
        "JobStateEnum": "annotations.jobs.models.State",
        "ProposalStateEnum": "annotations.matching.web.serializers.ProposalState",
    },
    # JavaScript. drf-spectacular makes its own `plugins` after these settings, hence the getter.
    "SWAGGER_UI_SETTINGS": "{ deepLinking: true, get plugins() { return [...plugins, accessibleSwagger]; } }",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": env.str("ORCHIVE_LOG_LEVEL", "").upper() or "WARNING"},
    "loggers": {
        # It would log each request's headers, with the store's key.
        "botocore": {"level": "CRITICAL"},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},
        "waitress.queue": {"level": "ERROR"},
    },
}
