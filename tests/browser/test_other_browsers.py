"""The whole job in Firefox and in WebKit, Safari's engine. Playwright needs its own builds, hence Selenium."""

import os
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urljoin

import pytest
import soundfile
from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.running import RunningSite, program_called
from tests.simulated import TYPES, scene
from tests.sites import PASSWORD

TAPE_S = 6
WATCH = """
const keep = (words) => (sessionStorage.errors = `${sessionStorage.errors ?? ""}${words}\\n`);
window.onerror = keep;
window.onunhandledrejection = ({ reason }) => keep(reason);
document.addEventListener("securitypolicyviolation", (event) => keep(event.violatedDirective));
const { play } = HTMLMediaElement.prototype;
window.players = new Set();
HTMLMediaElement.prototype.play = function () {
  window.players.add(this);
  // Without a sound card, Firefox plays only what is muted.
  this.muted = navigator.userAgent.includes("Firefox");
  const from_s = this.currentTime;
  this.ontimeupdate = () => (window.heard ||= this.currentTime > from_s + 0.1);
  // WebKitGTK's GStreamer, which Safari does not use, sticks in one of some hundred sounds, even on a bare page.
  this.onplaying = () => (window.heard ||= navigator.vendor.includes("Apple"));
  window.heard = false;
  return play.call(this);
};
"""
FIND = """
const usable = (each) => each.getClientRects().length && !each.disabled && each.textContent.includes(arguments[1]);
return [...document.querySelectorAll(arguments[0])].find(usable);
"""


def firefox(stack):
    options = webdriver.FirefoxOptions()
    options.binary_location = program_called("firefox-esr", "firefox")
    options.add_argument("-headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(program_called("geckodriver")))


def webkit(stack):
    driver, options = program_called("WebKitWebDriver"), webdriver.WebKitGTKOptions()
    options.binary_location = str(min(Path("/usr/lib").glob("*/webkit*/MiniBrowser")))
    options.add_argument("--automation")
    command = [program_called("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1440x1000x24"]
    screen = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    stack.callback(screen.terminate)
    environment = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}", "GDK_BACKEND": "x11"}
    # WebKitGTK 2.50 now and then crashes on a canvas that the GPU paints: https://bugs.webkit.org/show_bug.cgi?id=304134
    # Safari does not share that code.
    environment["WEBKIT_SKIA_ENABLE_CPU_RENDERING"] = "1"
    return webdriver.WebKitGTK(options, webdriver.WebKitGTKService(driver, env=environment))


class Window:
    def __init__(self, driver, site):
        self.driver, self.site = driver, site
        driver.set_window_size(1440, 1000)

    def until(self, condition, what):
        patient = WebDriverWait(self.driver, 90, 0.1, [WebDriverException])
        return patient.until(lambda _: condition(), f"waited in vain for {what}")

    def open(self, path):
        self.driver.get(urljoin(self.site.url, path))
        self.driver.execute_script(WATCH)

    def find(self, selector, text=""):
        return self.until(lambda: self.driver.execute_script(FIND, selector, text), f"{selector} {text}")

    def choose_files(self, paths):
        self.until(lambda: self.ask("document.readyState") == "complete", "the page's script")
        self.driver.find_element("id", "files").send_keys("\n".join(map(str, paths)))

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def ask(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def hears(self):
        """Wait until the last sound plays, on the one element that Safari would trust."""
        self.until(lambda: self.ask("window.heard"), "sound")
        assert self.ask("window.players.size") == 1

    def draw(self, start_s, end_s):
        stage = self.find("#stage[aria-busy=false]")
        width, height = stage.size["width"], stage.size["height"]
        assert self.find("#frequency-axis").size["height"] == pytest.approx(height, abs=1)
        left, right = ((seconds / TAPE_S - 0.5) * width for seconds in (start_s, end_s))
        drag = ActionChains(self.driver, 50).move_to_element_with_offset(stage, left, -0.4 * height).click_and_hold()
        drag.move_to_element_with_offset(stage, right, 0.47 * height).release().perform()


def found_the_site(window, catalog_folder, tapes):
    """Returns the address of each tape's page."""
    window.open(re.search(r"/first-admin/\S+", window.site.output)[0])
    for field, text in (("username", "founder"), ("password1", PASSWORD), ("password2", PASSWORD)):
        window.find(f"[name={field}]").send_keys(text)
    window.find("main button.primary").click()
    window.find("summary", "founder")
    window.open("/catalogs/add/")
    window.find("[name=name]").send_keys("Test calls")
    window.choose_files(sorted(catalog_folder.iterdir()))
    window.find("button", "Add the catalog").click()
    window.find("#outcome", "holds 8 calls of 4 types")
    window.open("/collections/new/")
    window.find("[name=name]").send_keys("Strait", Keys.ENTER)
    window.find("#collection", "Strait")
    window.choose_files(tapes)
    window.find("#tally", "2 added")
    return [window.find("main a", tape.name).get_attribute("href") for tape in tapes]


def label(window, page, call):
    window.open(page)
    window.draw(call.start_s - 0.2, call.end_s + 0.2)
    window.find("#suggestions .best", call.type_name)
    window.press(Keys.SPACE)
    window.hears()
    window.find("#suggestions .best [data-sound]").click()
    window.hears()
    window.press("1")
    window.find("#suggestions .best", "Given")
    window.find("#save-status", "All saved")
    ActionChains(window.driver).click(window.find("summary[aria-label=Display]")).perform()
    window.find("details[open] #display")
    window.press(Keys.ESCAPE, "w")
    window.find("dialog[open] .excerpt canvas[aria-busy=false]")


def verify_both(window):
    window.driver.delete_all_cookies()
    for name, value in window.site.cookies("expert").items():
        window.driver.add_cookie({"name": name, "value": value})
    window.open("/review/?source=suggestion")
    window.find("#progress", "2 to go")
    window.find("[data-command=verify]").click()
    window.find("#progress", "1 done")
    window.hears()
    window.press("v")
    window.find("#finished")
    window.find("#save-status", "All saved")


def play_a_round(window):
    window.open("/game/")
    window.find("button", "Try it").click()
    window.hears()
    window.find("[data-choice=left]")
    window.press("a")
    window.find("#verdict", "call type SIM")


@pytest.mark.parametrize("start", [firefox, webkit])
def test_the_whole_job(start, tmp_path, catalog_folder):
    heard = scene(5, TYPES[:1], TAPE_S)
    call, tapes = heard.calls[0], [tmp_path / "first.flac", tmp_path / "second.mp3"]
    for tape in tapes:
        soundfile.write(tape, heard.clip.samples, heard.clip.rate)

    with ExitStack() as stack:
        driver = stack.enter_context(start(stack))
        site = stack.enter_context(RunningSite(tmp_path).start())
        window = Window(driver, site)
        stack.callback(driver.save_screenshot, str(tmp_path / "last.png"))
        for page in found_the_site(window, catalog_folder, tapes):
            label(window, page, call)
        site.add_people(expert="expert")
        site.wait_until_idle()
        verify_both(window)
        drawn = [each for each in site.api("GET", "/api/annotations/").json()["results"] if each["high_hz"]]
        assert [(each["label_name"], each["status"]) for each in drawn] == [(call.type_name, "verified")] * 2
        play_a_round(window)
        assert window.ask("sessionStorage.errors") is None
