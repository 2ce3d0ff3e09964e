"""Time hf-vpummt beside its peers: python benchmarks/run.py [PART ...]. Use a quiet machine."""

import subprocess
import sys
from pathlib import Path

PARTS = ["translation", "captions", "training", "extraction", "interfaces", "scoring"]

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"no part is called {unknown.pop()}; choose from {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        print(f"\n{part.capitalize()}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{part}.py")], check=True)
