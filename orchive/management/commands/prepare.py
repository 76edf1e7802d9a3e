from typing import Any

from django.conf import settings

from annotations.core.commands import SiteCommand
from annotations.core.site_address import remember_if_shared
from annotations.people.links import first_admin_path


class Command(SiteCommand):
    help = "Create or upgrade the database, and print the first admin's link. For a site that runs without `serve`."

    def run(self, **options: Any) -> dict[str, str | None]:
        remember_if_shared()
        path = first_admin_path()
        return {"first_admin_link": path and f"{settings.ORCHIVE_URL}{path}"}

    def show(self, result: dict[str, str | None]) -> None:
        self.stdout.write("The database is ready.")
        if link := result["first_admin_link"]:
            self.stdout.write(f"Create the first admin with this link, which works once:\n  {link}")
