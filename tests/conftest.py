import os

os.environ.setdefault("OMP_NUM_THREADS", "1")  # Tiny models gain nothing from threads, and test workers share cores.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")  # as the package does, but before torch is imported
os.environ["HF_HUB_OFFLINE"] = "1"

import pytest
import torch

from hf_vpummt import VPUMMTConfig, VPUMMTForConditionalGeneration, VPUMMTTrainer, VPUMMTTrainingArguments
from hf_vpummt.cli import main
from hf_vpummt.data.synthetic import LANGUAGES, SIZE, write_world
from hf_vpummt.vision.backbones import feature_specs
from hf_vpummt.vision.extraction import extract_features


@pytest.fixture
def write(tmp_path):
    def write_lines(name, lines):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    return write_lines


@pytest.fixture
def command(capsys):
    """Run `vpummt` in this process, and return what it printed."""

    def run(*words):
        status = main(list(map(str, words)))
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return printed.out

    return run


@pytest.fixture
def refusal(capsys):
    """Run `vpummt` on bad input, and return its one line of complaint."""

    def run(*words):
        assert main(list(map(str, words))) == 1
        printed = capsys.readouterr()
        assert not printed.out
        assert printed.err.count("\n") == 1
        return printed.err

    return run


@pytest.fixture
def random_model():
    """Builds a tiny untrained model, with weights large enough that every input matters."""

    def build(kind=VPUMMTForConditionalGeneration, **settings):
        torch.manual_seed(0)
        sizes = {"layers": 2, "ffn_dim": 32, "attention_heads": 2}
        tiny = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
        tiny |= {"vocab_size": 40, "d_model": 16, "init_std": 0.4}
        tiny["picture_features"] = [{"kind": "region", "count": 3, "dim": 8, "num_labels": 5}]
        return kind(VPUMMTConfig(**tiny | settings)).eval()

    return build


class World:
    """The drawn corpus of the demo, with its features."""

    def __init__(self, folder):
        self.folder, self.scenes = folder, write_world(folder)
        self.mono = {lang: folder / f"{lang}.jsonl" for lang in LANGUAGES}
        self.pictures, self.features = folder / "pictures", folder / "features"
        self.backbone = f"{folder / 'backbone'}:global,grid=2,size={SIZE}"
        extract_features(self.pictures, self.features, feature_specs(self.backbone))
        self.options = [f"--mono={lang}={path}" for lang, path in self.mono.items()] + [f"--features={self.features}"]

    def captions(self, lang):
        return [scene.caption(lang) for scene in self.scenes]

    def trainer(self, out, steps=-1, data=(), **settings):
        settings = {"recipe": "demo", "disable_tqdm": True, "eval_steps": 0.5} | settings
        data = {"train_dataset": self.mono, "features": self.features} | dict(data)
        return VPUMMTTrainer(args=VPUMMTTrainingArguments(output_dir=str(out), max_steps=steps, **settings), **data)


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="session")
def trained(world, tmp_path_factory):
    """The folder of a model that has learned the drawn world."""
    folder = tmp_path_factory.mktemp("trained")
    world.trainer(folder).train()
    return folder
