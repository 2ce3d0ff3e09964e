import json
import subprocess
import sys
from pathlib import Path

from hf_vpummt.data.synthetic import LANGUAGES, write_world


def test_every_command_and_recipe_runs_on_a_device_that_is_not_the_cpu(write, tmp_path):
    scenes = write_world(tmp_path, captions=80, tests=4)
    for lang in LANGUAGES:
        write(f"test.{lang}", [scene.caption(lang) for scene in scenes])
        rows = [{"text": scene.caption(lang), "image": f"en-{row}.png"} for row, scene in enumerate(scenes)]
        write(f"paired.{lang}.jsonl", map(json.dumps, rows))
    write("test.images", ["en-0.png", "", "en-2.png", "en-3.png"])
    script = Path(__file__).with_name("commands_on_device.py")
    done = subprocess.run([sys.executable, script, tmp_path, tmp_path / "out"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    assert done.stdout.count(" passes\n") == 8
