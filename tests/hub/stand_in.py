"""A stand-in for the Hub on loopback, as strict as the Hub's documented rules. It can also fail or hang.

with serving(tmp_path, monkeypatch) as hub:      # this process now talks to it
    hub.add("me/backbone", folder)
    hub.faults["resolve"] = 500                  # or HANG or CUT, for each request whose path holds that text
    subprocess.run(..., env=hub.environment)     # and so does this one
"""

import base64
import hashlib
import json
import os
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import yaml
from huggingface_hub import constants, hf_api

HANG, CUT = "hang", "cut"  # Never answer, or send half of the answer.
USER, TEAM, READ_ONLY_TEAM = "me", "team", "audience"
WRITE_TOKEN, READ_TOKEN = "hf_write", "hf_read"
ROLES = {WRITE_TOKEN: "write", READ_TOKEN: "read"}

NAME = r"(?!.*(?:--|\.\.))\w(?:[\w.-]{0,94}\w)?"
# A few of https://huggingface.co/docs/hub/repositories-licenses
LICENSES = "apache-2.0|mit|bsd-3-clause|gpl-3.0|cc0-1.0|cc-by-4.0|cc-by-sa-4.0|cc-by-nc-4.0|openrail|unknown|other"
RULES = {
    "language": "[a-z]{2,3}|code|multilingual",
    "language_bcp47": "[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*",
    "license": LICENSES,
    "license_name": "[a-z0-9.-]+",
    "license_link": r"https?://\S+|LICENSE(\.md)?",
    "base_model": f"({NAME}/)?{NAME}",
    "pipeline_tag": "translation",
    "library_name": ".+",
    "tags": ".+",
    "datasets": ".+",
}


def metadata_errors(content):
    """Why the Hub would refuse a card."""
    block = re.match(r"\s*---\r?\n(.*?)\r?\n---", content, re.DOTALL)
    try:
        metadata = (yaml.safe_load(block[1]) if block else None) or {}
    except yaml.YAMLError as error:
        return [str(error)]
    errors = []

    def demand(name, value, pattern=".+"):
        if not isinstance(value, str) or not re.fullmatch(pattern, value, re.ASCII):
            errors.append(f'"{name}" with value "{value}" is not valid')

    for name in RULES.keys() & metadata.keys():
        for value in metadata[name] if isinstance(metadata[name], list) else [metadata[name]]:
            demand(name, value, RULES[name])
    for model in metadata.get("model-index", []):
        demand("model-index.name", model.get("name"))
        for result in model["results"]:
            demand("task.type", result.get("task", {}).get("type"), r"[\w-]+")
            demand("dataset.type", result.get("dataset", {}).get("type"), r"(?:[\w-]+/)?[\w.-]+")
            demand("dataset.name", result.get("dataset", {}).get("name"))
            for metric in result["metrics"]:
                demand("metrics.type", metric.get("type"))
                if metric.get("value") is None:
                    errors.append('"metrics.value" is required')
    return errors


@dataclass
class Repository:
    private: bool
    commits: dict = field(default_factory=dict)  # the files of each
    branches: dict = field(default_factory=dict)  # the commit of each

    @property
    def files(self):
        return self.commits[self.branches["main"]]

    def commit(self, files, branch="main"):
        files = self.commits.get(self.branches.get(branch), {}) | files
        sha = hashlib.sha1(repr((len(self.commits), files)).encode()).hexdigest()
        self.commits[sha] = files
        self.branches[branch] = sha
        return sha


class Refusal(Exception):
    """Its arguments are the status, the message and any error code."""


class Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        hub = self.server
        url = urlsplit(self.path)
        self.query = parse_qs(url.query)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.role = ROLES.get(self.headers.get("Authorization", "").removeprefix("Bearer "))
        self.fault = next((fault for text, fault in hub.faults.items() if text in f"{self.command} {url.path}"), None)
        self.extra_headers = {}
        hub.requests.append(f"{self.command} {url.path}")
        if self.fault == HANG:
            hub.closing.wait()
            return
        try:
            if isinstance(self.fault, int):
                raise Refusal(self.fault, "A fault was asked for")
            self.answer(self.route(url.path))
        except Refusal as refusal:
            status, message, *code = refusal.args
            self.extra_headers |= {"X-Error-Message": message} | ({"X-Error-Code": code[0]} if code else {})
            self.answer({"error": message, "errors": [{"message": message}]}, status)

    do_GET = do_HEAD = do_POST = do_DELETE = handle_request

    def route(self, path):
        repo = "([^/]+/[^/]+)"
        routes = {
            "/api/whoami-v2": self.whoami,
            "/api/validate-yaml": self.validate,
            "/api/repos/create": self.create,
            "/api/repos/delete": self.delete,
            f"/api/models/{repo}/auth-check/write": self.check_access,
            f"/api/models/{repo}/preupload/[^/]+": self.preupload,
            f"/api/models/{repo}/commit/([^/]+)": self.commit,
            f"/api/models/{repo}/branch/([^/]+)": self.branch,
            f"/api/models/{repo}/tree/([^/]+)(?:/(.+))?": self.tree,
            f"/api/models/{repo}(?:/revision/([^/]+))?": self.info,
            f"/{repo}/resolve/([^/]+)/(.+)": self.download,
        }
        for pattern, respond in routes.items():
            if match := re.fullmatch(pattern, path):
                return respond(*(unquote(group) for group in match.groups() if group))
        raise Refusal(404, "No such page")

    def whoami(self):
        if not self.role:
            raise Refusal(401, "Invalid credentials in Authorization header")
        orgs = [{"name": TEAM, "roleInOrg": "write"}, {"name": READ_ONLY_TEAM, "roleInOrg": "read"}]
        return {"type": "user", "name": USER, "orgs": orgs, "auth": {"accessToken": {"role": self.role}}}

    def validate(self, content=None):
        if errors := metadata_errors(content or json.loads(self.body)["content"]):
            raise Refusal(400, ascii("; ".join(errors)))
        return {}

    def create(self):
        repo_id = self.writable_id()
        if not re.fullmatch(f"{NAME}/{NAME}", repo_id, re.ASCII) or repo_id.endswith(".git"):
            raise Refusal(400, "Invalid repository name")
        url = f"{self.server.endpoint}/{repo_id}"
        if repo_id in self.server.repos:
            self.extra_headers["X-Error-Message"] = "You already created this model repo"
            return {"url": url}, 409
        self.server.add(repo_id, {}, private=json.loads(self.body).get("visibility") == "private")
        return {"url": url}

    def delete(self):
        del self.server.repos[self.writable_id()]
        return {}

    def check_access(self, repo_id):
        self.repository(repo_id)
        self.demand_write(repo_id)
        return {}

    def preupload(self, repo_id):
        self.repository(repo_id)
        files = json.loads(self.body)["files"]
        return {"files": [{"path": file["path"], "uploadMode": "regular", "shouldIgnore": False} for file in files]}

    def commit(self, repo_id, branch):
        repository = self.repository(repo_id)
        parent, _ = self.revision(repo_id, branch)
        if "create_pr" in self.query:
            branch = "refs/pr/1"
            repository.branches[branch] = parent
        else:
            self.demand_write(repo_id)
        added = [line["value"] for line in map(json.loads, self.body.splitlines()) if line["key"] == "file"]
        files = {file["path"]: base64.b64decode(file["content"]) for file in added}
        if "README.md" in files:
            self.validate(files["README.md"].decode())
        sha = repository.commit(files, branch)
        url = f"{self.server.endpoint}/{repo_id}"
        return {"commitUrl": f"{url}/commit/{sha}", "commitOid": sha, "pullRequestUrl": f"{url}/discussions/1"}

    def branch(self, repo_id, name):
        self.demand_write(repo_id)
        branches = self.repository(repo_id).branches
        if name in branches:
            raise Refusal(409, "Reference already exists")
        branches[name] = branches["main"]
        return {}

    def tree(self, repo_id, revision, folder=""):
        _, files = self.revision(repo_id, revision)
        found = [
            {"type": "file", "path": name, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
            for name, content in files.items()
            if name.startswith(folder)
        ]
        if folder and not found:
            raise Refusal(404, "Entry not found", "EntryNotFound")
        return found

    def info(self, repo_id, revision="main"):
        sha, files = self.revision(repo_id, revision)
        siblings = [{"rfilename": name} for name in files]
        return {"id": repo_id, "sha": sha, "private": self.repository(repo_id).private, "siblings": siblings}

    def download(self, repo_id, revision, name):
        self.extra_headers["X-Repo-Commit"], files = self.revision(repo_id, revision)
        if name not in files:
            raise Refusal(404, "Entry not found", "EntryNotFound")
        return files[name]

    def repository(self, repo_id):
        repository = self.server.repos.get(repo_id)
        is_member = self.role and repo_id.split("/")[0] in (USER, TEAM, READ_ONLY_TEAM)
        if repository is None or (repository.private and not is_member):
            raise Refusal(404 if self.role else 401, "Repository not found", "RepoNotFound")
        return repository

    def revision(self, repo_id, name):
        repository = self.repository(repo_id)
        sha = repository.branches.get(name, name)
        if sha not in repository.commits:
            raise Refusal(404, "Invalid rev id", "RevisionNotFound")
        return sha, repository.commits[sha]

    def writable_id(self):
        asked = json.loads(self.body)
        repo_id = f"{asked.get('organization') or USER}/{asked['name']}"
        self.demand_write(repo_id)
        return repo_id

    def demand_write(self, repo_id):
        self.whoami()
        if self.role != "write" or repo_id.split("/")[0] not in (USER, TEAM):
            raise Refusal(403, "You don't have the rights to write here")

    def answer(self, content, status=200):
        if isinstance(content, tuple):
            content, status = content
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        headers = {"Content-Length": len(data), "ETag": hashlib.sha1(data).hexdigest()} | self.extra_headers
        if not isinstance(content, bytes):
            headers["Content-Type"] = "application/json"
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data[: len(data) // 2] if self.fault == CUT else data)

    def log_message(self, *args):
        pass


class Hub(ThreadingHTTPServer):
    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        self.faults = {}
        self.requests = []
        self.closing = threading.Event()
        self.settings = {
            "HF_ENDPOINT": self.endpoint,
            "HF_HOME": str(home),
            "HF_TOKEN": WRITE_TOKEN,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }

    @property
    def environment(self):
        """For a subprocess."""
        return {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | self.settings

    def add(self, repo_id, files, private=False):
        """Commit a folder, or contents by name, and return the commit's hash."""
        if isinstance(files, Path):
            files = {path.name: path.read_bytes() for path in files.iterdir() if path.is_file()}
        return self.repos.setdefault(repo_id, Repository(private)).commit(files)


@contextmanager
def serving(tmp_path, monkeypatch):
    """Run a stand-in, and point this process's Hub client at it, with an empty cache and a token that may write."""
    home = tmp_path / "hub-home"
    with Hub(home) as hub, monkeypatch.context() as patch:
        patch.delenv("HF_HUB_OFFLINE", raising=False)
        for name, value in hub.settings.items():
            patch.setenv(name, value)
        # The client read its environment when it was imported.
        downloads = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.endpoint)
        patch.setattr(constants, "ENDPOINT", hub.endpoint)
        patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", downloads)
        patch.setattr(constants, "HF_HUB_CACHE", str(home / "hub"))
        patch.setattr(constants, "HF_TOKEN_PATH", str(home / "token"))
        patch.setattr(constants, "HF_HUB_OFFLINE", False)
        patch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        patch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        patch.setattr(hf_api.api, "endpoint", hub.endpoint)
        patch.setattr("transformers.utils.hub._hf_api", None)

        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield hub
        finally:
            hub.closing.set()
            hub.shutdown()
