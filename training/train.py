"""`accelerate launch training/train.py ARGUMENTS` is `vpummt train ARGUMENTS`, in as many processes as you ask."""

import sys

from hf_vpummt.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
