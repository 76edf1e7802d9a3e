import pytest
from django.db import OperationalError, connection

from annotations.people.models import Level
from tests.pages.archive import words

BROWSER = {"Accept": "text/html,*/*"}


def test_a_run_with_nothing_to_validate_is_a_message_on_the_page_that_asked(world):
    form = {"collection": world.recording.collection_id, "run": "own", "each": 10}
    headers = BROWSER | {"Referer": "http://testserver/detection/"}
    page = world.client(Level.EXPERT).post("/detection/validations/", form, "multipart", headers=headers, follow=True)
    assert page.redirect_chain == [("http://testserver/detection/", 302)]
    assert "has no box for an orca" in words(page)


def test_a_download_that_the_api_refuses_is_a_message_on_the_export_page(world):
    headers = BROWSER | {"Referer": "http://testserver/export/"}
    page = world.client(Level.EXPERT).get("/api/exports/csv/?field=nonsense", headers=headers, follow=True)
    assert page.wsgi_request.path == "/export/"
    assert "is no condition" in words(page)


@pytest.mark.parametrize(
    "headers",
    [
        BROWSER,
        BROWSER | {"Referer": "https://example.org/"},
        BROWSER | {"Referer": "http://testserver/encounters.csv?least=0"},
        {"Accept": "*/*", "Referer": "http://testserver/encounters/"},
    ],
    ids=["typed", "from another site", "from itself", "a script"],
)
def test_with_no_page_to_go_back_to_a_refusal_is_a_400(world, headers):
    assert world.client().get("/encounters.csv?least=0", headers=headers).status_code == 400


def test_a_form_that_its_own_address_refuses_is_not_sent_to_fetch_that_address(world):
    headers = BROWSER | {"Referer": "http://testserver/detection/validations/"}
    assert (
        world.client(Level.EXPERT).post("/detection/validations/", {}, "multipart", headers=headers).status_code == 400
    )


def test_a_name_that_the_site_does_not_know_gets_the_page_that_says_what_to_set(world):
    page = world.client(Level.PUBLIC).get("/", headers={"Host": "new.example.org"})
    assert (page.status_code, "set ORCHIVE_URL" in page.text) == (400, True)


@pytest.mark.parametrize(
    ("address", "status", "said"),
    [
        ("/", 503, "cannot be reached"),
        ("/nowhere/", 404, "Not found"),
        ("/help/guides/admin.md", 200, "Keep it running"),
    ],
)
def test_without_the_database_a_visitor_is_told_so_and_can_still_read_the_manual(world, address, status, said):
    def fail(*query):
        raise OperationalError("connection refused")

    visitor = world.client(Level.PUBLIC)
    with connection.execute_wrapper(fail):
        page = visitor.get(address)
    assert (page.status_code, said in page.text) == (status, True)
