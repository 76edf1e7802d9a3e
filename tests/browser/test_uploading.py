from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, assert_accessible
from tests.recordings.audio_files import write_noise


def test_an_expert_uploads_a_folder_and_retries_what_the_network_lost(site, open_page, tmp_path):
    folder = tmp_path / "tapes"
    write_noise(folder / "2005" / "449A.wav", 4491)
    write_noise(folder / "2005" / "449B.dat", 4492, format="FLAC")
    write_noise(folder / "copy.wav", 4491)
    write_noise(folder / "5783.180601120000.wav", 4493)
    write_noise(folder / "5783.180601130000.wav", 4494)
    (folder / "5783.180601120000.log.xml").write_text('<WavFileHandler SamplingStartTimeUTC="2018-06-01T19:00:00"/>')
    (folder / "broken.wav").write_text("not sound")
    (folder / "notes.csv").write_text("tape,side")

    page = open_page(site, "/collections/new/", "expert", **PHONE)
    page.get_by_label("Name", exact=True).fill("Uploaded tapes")
    page.get_by_label("Time zone").select_option("America/Vancouver")
    page.get_by_label("Private").check()
    page.get_by_role("button", name="Make it").click()
    page.wait_for_url("**/upload/*")
    page.route("**/api/uploads/", lambda route: route.abort(), times=1)
    page.set_input_files("#folder", folder)
    expect(page.locator("#tally")).to_have_text(
        "4 added · 1 refused · 1 failed · 1 with a log · 1 passed over as not audio"
    )
    table = f"/recordings/?view=table&collection={page.locator('#collection').input_value()}"
    expect(page.get_by_role("link", name="Set their station")).to_have_attribute("href", site.url + table)
    expect(page.locator("#passed-over li")).to_have_text("tapes/notes.csv")
    expect(page.locator("li", has_text="120000.wav")).to_contain_text("2018-06-01 12:00:00 PDT")
    expect(page.locator("#starts")).to_have_text(
        "2 files got no start time. 1 file stated no time zone, so America/Vancouver was assumed."
    )
    expect(page.locator("li", has_text="broken.wav")).to_contain_text("not WAV")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("li", has_text="2005/449A.wav")).to_contain_text("Already here")
    page.reload()
    page.get_by_role("link", name="1 refused").click()
    expect(page.locator("li", has_text="broken.wav")).to_contain_text("not WAV")
    assert_accessible(page)
