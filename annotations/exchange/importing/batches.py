from annotations.exchange.importing.logbook.plan import LogPlan
from annotations.exchange.importing.plan import Choices, Plan
from annotations.exchange.models import Batch


def plan_of(batch: Batch) -> Plan | LogPlan:
    """What an uploaded file would become, with the choices and the rights of whoever uploaded it."""
    file, choices = batch.kept_file(), Choices(**batch.choices)
    return LogPlan(file, choices, batch.author) if batch.is_logbook else Plan(file, batch.name, choices, batch.author)
