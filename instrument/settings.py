"""Django settings.

The defaults are SQLite and an in-process worker. `DATABASE_URL` selects PostgreSQL, and
`CELERY_BROKER_URL` selects Redis.
"""

import re
from datetime import timedelta
from typing import Any

import environ
from django.utils.csp import CSP

from instrument.infrastructure.paths import create_home_directory, get_or_create_secret_key
from instrument.infrastructure.server_urls import parse_database_url, require_tls_verification
from scoring.assets import ASSETS_DIRECTORY

env = environ.Env()

HOME = create_home_directory()
SECRET_KEY = get_or_create_secret_key(HOME)
DEBUG = False

# Addresses

LOOPBACK_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
ALLOWED_HOSTS = list(LOOPBACK_HOSTS)
LAN = False  # `bisociate start --lan` sets it.

# The https address of a reverse proxy in front of the site.
PUBLIC_URL = env("BISOCIATE_URL", default="").lower().rstrip("/").removesuffix(":443")
if PUBLIC_URL:
    ALLOWED_HOSTS.append(re.sub(r"^https://|:\d+$", "", PUBLIC_URL))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    SECURE_REDIRECT_EXEMPT = ["^health$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # HSTS preloading is hard to revert, so it is left to the domain's owner.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

# Research

# The spaces that researchers may choose. Only the operator can name a file or a service.
SPACES = list(dict.fromkeys(["associative", "minilm", *env.list("BISOCIATE_SPACES", default=[])]))

PROLIFIC_COMPLETION_URL = env(
    "BISOCIATE_PROLIFIC_URL", default="https://app.prolific.com/submissions/complete"
)
SONA_URL = env("BISOCIATE_SONA_URL", default="https://{site}.sona-systems.com")

# Django

INSTALLED_APPS = [
    "instrument.deployment",
    "instrument.backoffice",
    "instrument.simulation",
    "instrument.infrastructure.idempotency",
    "instrument.jobs",
    "participants",
    "instrument.items",
    "instrument.studies",
    "instrument.trials",
    "instrument.feedback",
    "instrument.portal",
    "instrument.research",
    "instrument.scorer",
    "instrument.rating",
    "instrument.infrastructure.edit_conflicts.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "rest_framework",
    "rest_framework.authtoken",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "instrument.infrastructure.idempotency.middleware.IdempotencyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "instrument.infrastructure.middleware.RequestValidationMiddleware",
    "instrument.infrastructure.middleware.LanAccessMiddleware",
    "instrument.infrastructure.middleware.DatabaseErrorMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "participants.browsers.browser_cookie_middleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "instrument.urls"
WSGI_APPLICATION = "instrument.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIRECTORY / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIRECTORY / "static"]
WHITENOISE_USE_FINDERS = True  # Serves static files without `collectstatic`.
MEDIA_ROOT = HOME / "files"

LANGUAGE_CODE = "en"
TIME_ZONE = "UTC"

# Database

DATABASES: dict[str, dict[str, Any]]
if env("DATABASE_URL", default=""):
    DATABASES = {"default": parse_database_url(env("DATABASE_URL"))}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "db.sqlite3"}}
BACKUP_BEFORE_MIGRATION = env.bool("BISOCIATE_UPGRADE_BACKUP", default=True)
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": (
            "PRAGMA journal_mode=WAL;"
            "PRAGMA synchronous=FULL;"  # A commit survives a power failure.
            "PRAGMA secure_delete=ON;"  # Deleted rows are overwritten.
            "PRAGMA cache_size=-16000"  # In KiB; fits the indexes of a large study.
        ),
    }
else:
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 2)

# Jobs and the cache

CELERY_BROKER_URL = env("CELERY_BROKER_URL", default="") or "memory://localhost"
if CELERY_BROKER_URL.startswith("rediss://"):
    CELERY_BROKER_URL = require_tls_verification(CELERY_BROKER_URL)
    # Celery prefers the environment variable to the setting above, but not to these two.
    CELERY_BROKER_READ_URL = CELERY_BROKER_WRITE_URL = CELERY_BROKER_URL
EMBEDDED_WORKER = CELERY_BROKER_URL.startswith("memory:")
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
# A solo worker handles one message at a time anyway. With a prefetch limit, an acknowledgement
# dropped by an unresponsive Redis would occupy the prefetch slot permanently and stall the worker.
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# Jobs are stored in the database, so publishing must fail fast instead of blocking a request.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, float]
if EMBEDDED_WORKER:
    CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.01}
    CACHES: dict[str, dict[str, Any]] = {
        "default": {
            "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
            "OPTIONS": {"MAX_ENTRIES": 10_000},
        }
    }
else:
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "max_retries": 0,
        "socket_timeout": 1,
        "socket_connect_timeout": 1,
    }
    CELERY_TASK_ACKS_LATE = True
    CACHES = {
        "default": {
            "BACKEND": "instrument.infrastructure.cache.RedisOrMemoryCache",
            "LOCATION": CELERY_BROKER_URL,
            "OPTIONS": {"socket_timeout": 0.5, "socket_connect_timeout": 0.5},
        }
    }

# Security

DATA_UPLOAD_MAX_MEMORY_SIZE = 2_500_000  # Applies to every request except a staff upload.
MAX_UPLOAD_BYTES = 110_000_000  # The maximum file size plus multipart overhead.

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False  # Retries do not extend a lockout.
AXES_LOCKOUT_TEMPLATE = "locked_out.html"
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_CLIENT_IP_CALLABLE = "instrument.infrastructure.network.hash_client_address"

SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:"],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
    "object-src": [CSP.NONE],
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAdminUser"],
    "DEFAULT_PARSER_CLASSES": ["instrument.infrastructure.parsers.DepthLimitedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "UNICODE_JSON": False,  # A response may echo a lone surrogate, which UTF-8 cannot encode.
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Bisociate",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"redacting": {"()": "instrument.infrastructure.logging.RedactingFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "redacting"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "axes": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
