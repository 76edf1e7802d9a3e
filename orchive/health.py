import tempfile
from pathlib import Path

from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

ROOM_FOR_A_SAVE = 2**19


@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """Whether the web server can store a label, for which it needs a database that takes writes and nothing else."""
    try:
        if connection.vendor == "sqlite":
            # A write to the database itself would wait for its one lock.
            with tempfile.TemporaryFile(dir=Path(connection.settings_dict["NAME"]).parent) as file:
                file.write(bytes(ROOM_FOR_A_SAVE))
        with connection.cursor() as cursor:
            cursor.execute("SELECT 'off'" if connection.vendor == "sqlite" else "SHOW transaction_read_only")
            status = "ok" if cursor.fetchone()[0] == "off" else "read-only database"
    except OSError:
        status = "disk full"
    except DatabaseError:
        status = "no database"
    return JsonResponse({"status": status}, status=200 if status == "ok" else 503)
