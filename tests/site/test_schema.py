"""The API against its own schema, with requests that schemathesis makes up. The ids in their paths are real."""

import os
from contextlib import suppress

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from annotations.people.models import Level, Token

# A longer search, such as ORCHIVE_FUZZ_EXAMPLES=100, takes more time than CI has.
EXAMPLES = int(os.environ.get("ORCHIVE_FUZZ_EXAMPLES", "4"))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture
def application(db, settings):
    """The site, as Django's own test client holds it: inside the test's transaction."""
    settings.ORCHIVE_REQUESTS_PER_MINUTE = 10**9
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_the_schema_is_valid_and_complete(command, tmp_path):
    assert command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")[0] == 0


def test_no_request_gets_a_500_or_an_answer_outside_the_schema(world, work, application):
    call = world.annotation
    work()
    headers = {"Authorization": f"Bearer {Token.issue(world.user(Level.ADMIN), 'Test')}", "Host": "localhost"}
    real = {"uuid": str(call.uuid), "id": call.recording_id, "recording": call.recording_id, "version": 1}
    schema = schemathesis.openapi.from_wsgi("/api/schema/?format=json", application)
    statuses = set()
    for operation in (found.ok() for found in schema.get_all_operations()):

        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]))
        def try_one(case):
            case.path_parameters.update({name: real[name] for name in case.path_parameters if name in real})
            if isinstance(case.body, dict):
                case.body.update({name: real[name] for name in ("recording", "version") if name in case.body})
            with transaction.atomic():
                statuses.add(case.call_and_validate(headers=headers, checks=CHECKS).status_code)
                transaction.set_rollback(True)

        with suppress(Unsatisfiable):
            try_one()
    assert {200, 201, 400, 404} <= statuses
