"""CTranslate2 in a process of its own, where it shares no thread pool with torch."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def ctranslate2_peer(spec: Any, **threads: int) -> Iterator[Callable[..., list[list[str]]]]:
    """The `translate_batch` of a model in int8. It returns each sentence's best tokens.

    Args:
        spec: CTranslate2's description of the model.
        threads: Its translator's `inter_threads` and `intra_threads`.
    """
    spec.validate()
    spec.optimize(quantization="int8")
    with tempfile.TemporaryDirectory() as folder:
        spec.save(folder)
        command = [sys.executable, __file__, folder, json.dumps(threads)]
        peer: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

        def translate_batch(**request: Any) -> list[list[str]]:
            print(json.dumps(request), file=peer.stdin, flush=True)
            outputs = json.loads(peer.stdout.readline())
            if len(outputs) != len(request["source"]):
                sys.exit("CTranslate2 lost some sentences")
            return outputs

        with peer:
            yield translate_batch


if __name__ == "__main__":
    os.environ.pop("GOMP_SPINCOUNT", None)  # ours, inherited
    import ctranslate2

    translator = ctranslate2.Translator(sys.argv[1], compute_type="int8", **json.loads(sys.argv[2]))
    for line in sys.stdin:
        print(json.dumps([found.hypotheses[0] for found in translator.translate_batch(**json.loads(line))]), flush=True)
