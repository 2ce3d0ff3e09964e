"""CTranslate2 in a process of its own, where it shares no thread pool with torch. Each input line asks for a batch."""

import json
import sys

import ctranslate2

folder, threads = sys.argv[1:]
translator = ctranslate2.Translator(folder, compute_type="int8", intra_threads=int(threads))
for line in sys.stdin:
    print(len(translator.translate_batch(**json.loads(line))), flush=True)
