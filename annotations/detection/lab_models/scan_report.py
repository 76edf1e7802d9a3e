"""The models' part in the `scan` command."""

from annotations.core.commands import SiteCommand
from annotations.detection.lab_models.requests import resume_model_runs, waiting_for
from annotations.detection.models import LabModel, ModelState


class ModelScans:
    """Queues what the running models lack, and afterwards tells how that went."""

    def __init__(self) -> None:
        resume_model_runs()
        running = LabModel.objects.filter(state=ModelState.RUNNING)
        self._waiting = {model.pk: set(waiting_for(model).values_list("pk", flat=True)) for model in running}

    def report(self, command: SiteCommand) -> dict[str, int]:
        """Name each failure, and return `by_models`, the passes that were finished, if any were awaited."""
        finished = 0
        for model in LabModel.objects.filter(pk__in=self._waiting).select_related("run"):
            for pk, name, error in model.passes.ended().values_list("recording", "recording__name", "error").iterator():
                if pk in self._waiting[model.pk] and error:
                    command.refuse(f"the model {model} failed: {error}", name)
                finished += pk in self._waiting[model.pk] and not error
            if model.error:
                command.refuse(f"it was stopped: {model.error}", model)
        return {"by_models": finished} if any(self._waiting.values()) else {}
