from typing import Any

from annotations.core.commands import SiteCommand
from annotations.exchange.sample import remove_sample


class Command(SiteCommand):
    help = "Erase the simulated sample, its catalog and the annotations on it. It is not added again."

    def run(self, **options: Any) -> dict[str, bool]:
        return {"removed": remove_sample()}

    def show(self, result: dict[str, bool]) -> None:
        self.stdout.write("The sample was removed." if result["removed"] else "This site has no sample.")
