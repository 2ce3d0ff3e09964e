"""Pushes go to a stand-in for the Hub on loopback."""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from huggingface_hub import ModelCard

COMMIT = "a" * 40
FILES = {"README.md", "config.json", "generation_config.json", "model.safetensors", "processor_config.json"}
FILES |= {"tokenizer.json", "tokenizer_config.json", "vpummt_classes.py"}


class Hub(BaseHTTPRequestHandler):
    def do_POST(self):
        body, parts = self.rfile.read(int(self.headers["Content-Length"])), urlsplit(self.path).path.split("/")
        repos, address = self.server.repos, f"http://127.0.0.1:{self.server.server_port}"
        if self.path == "/api/repos/create":
            asked = json.loads(body)
            repos.setdefault(asked["name"], {"asked": asked, "files": {}})
            self.answer({"url": f"{address}/me/{asked['name']}"})
        elif "preupload" in parts:
            self.answer(
                {
                    "files": [
                        file | {"uploadMode": "regular", "shouldIgnore": False} for file in json.loads(body)["files"]
                    ]
                }
            )
        elif "commit" in parts:
            files = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            repos[parts[4]]["files"] |= {file["path"]: base64.b64decode(file["content"]) for file in files}
            self.answer({"commitUrl": f"{address}/me/{parts[4]}/commit/{COMMIT}", "commitOid": COMMIT})
        else:
            self.answer({})

    def do_GET(self):
        parts = urlsplit(self.path).path.split("/")[1:]
        files = self.server.repos.get(parts[3 if parts[0] == "api" and len(parts) > 3 else 1], {}).get("files", {})
        if parts[0] == "api" and len(parts) == 6 and parts[4] == "tree":
            self.answer(
                [{"type": "file", "path": name, "size": len(data), "oid": COMMIT} for name, data in files.items()]
            )
        elif parts[0] == "api" and "tree" not in parts:
            self.answer(
                {"id": "/".join(parts[2:4]), "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
            )
        elif parts[-1] in files:
            self.answer(files[parts[-1]])
        else:
            self.answer({}, 404)

    do_HEAD = do_GET

    def answer(self, content, status=200):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        headers = {"Content-Length": len(data), "X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(data).hexdigest()}
        for name, value in (headers | ({"X-Error-Code": "EntryNotFound"} if status == 404 else {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data * (self.command != "HEAD"))

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(tmp_path):
    """The stand-in's repositories, and a way to run Python against it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.repos = {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "home")}
        settings |= {"HF_TOKEN": "hf_dummy", "HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | settings
        check = "import sys, huggingface_hub.constants as c; assert c.ENDPOINT.startswith('http://127.0.0.1:')\n"

        def run(program, *arguments):
            words = [sys.executable, "-c", check + program, *arguments]
            return subprocess.check_output(words, env=environment, cwd=tmp_path, encoding="utf-8")

        yield server.repos, run
        server.shutdown()


PUSH = """
from hf_vpummt import VPUMMTForConditionalGeneration
from hf_vpummt.cli import main

folder, *options = sys.argv[1:]
model = VPUMMTForConditionalGeneration.from_pretrained(folder)
model.push_to_hub("me/model")
model.save_pretrained(folder, push_to_hub=True, repo_id="me/saved")
assert not main(["push", folder, "me/command", "--public"])
assert not main(["train", *options, "--recipe=demo", "--max-steps=3", "--out=out", "--push-to-hub=me/trainer"])
"""
LOAD = """
import hf_vpummt, transformers
print(transformers.pipeline("multimodal-translation", "me/command")(sys.argv[1])[0]["translation_text"])
"""


def test_each_way_to_push_uploads_the_model_and_nothing_else(hub, trained, world, tmp_path):
    repos, run = hub
    folder = shutil.copytree(trained, tmp_path / "model")
    (folder / "private-captions.txt").write_text("secret")
    run(PUSH, folder, *world.options)
    assert {name: repo["asked"]["visibility"] for name, repo in repos.items()} == {
        "model": "private",
        "saved": "private",
        "command": "public",
        "trainer": "private",
    }
    for repo in repos.values():
        assert repo["files"].keys() == FILES
        for data in repo["files"].values():
            assert str(tmp_path.parent).encode() not in data
            assert b"floats over the" not in data
        card = ModelCard(repo["files"]["README.md"].decode())
        assert card.data.language == ["en", "qaa"] and card.data.eval_results
        assert "round-trip" in card.text and "Limits" in card.text
    assert run(LOAD, world.captions("en")[0]).strip() == world.captions("qaa")[0]
