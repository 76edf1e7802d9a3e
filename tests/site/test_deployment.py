"""The commands of docker-compose.yml, run as plain processes. Only host names, ports and paths are replaced."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import requests
import yaml

from analysis.audio.reading import write_clip
from tests.running import ROOT, services, unavailable, wait_for
from tests.simulated import box_round, scene
from tests.sites import free_port
from tests.world import PASSWORD

COMPOSE = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]


class Deployment(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.ports = {str(port): str(free_port()) for port in (6379, 8000, 8080, 8443)}
        self.url = f"https://localhost:{self.ports['8443']}"
        self.variables = {"POSTGRES_PASSWORD": "unused", "REDIS_PASSWORD": "a-secret", "ORCHIVE_URL": self.url}
        self.machine = {
            **{name: value for name, value in os.environ.items() if not name.startswith("DJANGO")},
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "ORCHIVE_HOME": str(folder / "home"),
            "DATABASE_URL": services()["DATABASE_URL"],
        }

    def local(self, text):
        text = re.sub(r"\b(?:web|redis)(?=:\d)|0\.0\.0\.0", "127.0.0.1", text).replace("listen ", "listen 127.0.0.1:")
        text = re.sub("|".join(self.ports), lambda port: self.ports[port[0]], text)
        return re.sub(r"\$\{(\w+):(?:\?[^}]*|-([^}]*))\}", lambda found: self.variables.get(found[1], found[2]), text)

    def options(self, name):
        environment = {key: self.local(value) for key, value in SERVICES[name].get("environment", {}).items()}
        return {"env": environment | self.machine, "cwd": self.folder}

    def start(self, name, command=None, *more):
        command = command or [*map(self.local, SERVICES[name]["command"]), *more]
        process = self.enter_context(subprocess.Popen(command, **self.options(name)))
        self.callback(process.kill if "worker" in name else process.terminate)

    def run(self, name, command):
        return subprocess.run(list(map(self.local, command)), **self.options(name), capture_output=True, text=True)

    def wait_until_healthy(self, name):
        wait_for(lambda: self.run(name, SERVICES[name]["healthcheck"]["test"][1:]).returncode == 0)

    def start_proxy(self):
        certificate = ["-keyout", "privkey.pem", "-out", "fullchain.pem", "-addext", "subjectAltName=DNS:localhost"]
        self.run("proxy", ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=a", *certificate])
        site = self.local((ROOT / "deploy" / "nginx.conf").read_text()).replace("/certificates", str(self.folder))
        scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        whole = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch} {site} }}"
        (self.folder / "nginx.conf").write_text(whole)
        self.start("proxy", ["nginx", "-e", "stderr", "-p", self.folder, "-c", "nginx.conf"])


def test_every_lasting_service_has_a_health_check_and_no_secret_has_a_default():
    assert all("healthcheck" in service for name, service in SERVICES.items() if name != "prepare")
    assert set(re.findall(r"\$\{\w*PASSWORD(..)", COMPOSE)) == {":?"}
    assert "\nUSER orchive\n" in (ROOT / "Dockerfile").read_text()


def test_a_backup_lands_on_the_host_and_not_in_the_volume_that_it_protects():
    worker = SERVICES["bulk-worker"]
    sources = {target: source for source, _, target in (volume.rpartition(":") for volume in worker["volumes"])}
    assert sources[worker["working_dir"]] == "${ORCHIVE_BACKUPS:-./backups}"


def test_the_build_is_given_the_files_that_it_names():
    named = set(re.findall(r" -[rc] (\S+)", (ROOT / "Dockerfile").read_text()))
    assert named
    assert named <= set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))


def test_every_documented_setting_reaches_the_containers():
    documented = set(
        re.findall(r"^\| `([A-Z_]+)` \|", (ROOT / "docs/reference/operating.md").read_text(), re.MULTILINE)
    )
    passed = {name for name, value in SERVICES["web"]["environment"].items() if f"${{{name}:" in value}
    assert documented - passed == {"ORCHIVE_HOME", "DATABASE_URL", "REDIS_URL"}


def test_the_composed_services_do_the_job_over_https(tmp_path, catalog_folder, postgresql):
    for program in ("nginx", "redis-server", "openssl", "curl"):
        if not shutil.which(program):
            unavailable(f"no {program} on PATH")
    with Deployment(tmp_path) as site, requests.Session() as browser:
        site.start("redis", None, "--bind", "127.0.0.1")
        site.wait_until_healthy("redis")
        link = re.search(r"https://\S+", site.run("prepare", SERVICES["prepare"]["command"]).stdout)[0]
        for name in ("web", "interactive-worker", "bulk-worker"):
            site.start(name)
        site.start_proxy()
        checked = site.run("web", ["orchive", "check", "--deploy", "--fail-level", "WARNING"])
        assert checked.returncode == 0, checked.stderr
        assert site.run("web", ["orchive", "import_catalog", str(catalog_folder)]).returncode == 0
        for name in ("web", "interactive-worker", "bulk-worker", "proxy"):
            site.wait_until_healthy(name)

        def send(path, **body):
            headers = {"X-CSRFToken": browser.cookies["csrftoken"], "Origin": site.url}
            return browser.post(site.url + path, headers=headers, **body)

        browser.trust_env, browser.verify = False, str(tmp_path / "fullchain.pem")
        assert "Secure" in browser.get(link).headers["Set-Cookie"]
        send(link.removeprefix(site.url), data={"username": "founder", "password1": PASSWORD, "password2": PASSWORD})
        assert send("/api/annotations/", json={"note": "x" * 30_000_000}).status_code == 413
        heard = scene(1)
        write_clip(tmp_path / "tape.wav", heard.clip)
        send("/collections/new/", data={"name": "Strait", "time_zone": "UTC"})
        collection = browser.get(f"{site.url}/api/collections/").json()["results"][-1]["id"]
        sent = send(
            "/api/uploads/", data={"collection": collection}, files={"file": (tmp_path / "tape.wav").read_bytes()}
        )
        added = wait_for(lambda: browser.get(f"{site.url}/api/jobs/{sent.json()['job']}/").json()["result"])
        call = send("/api/annotations/", json={"recording": added["id"], **box_round(heard.calls[0])}).json()
        ranking = wait_for(lambda: browser.get(f"{site.url}/api/annotations/{call['id']}/analysis/").json()["ranking"])
        assert ranking["suggestions"][0]["name"] == heard.calls[0].type_name
