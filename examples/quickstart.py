"""Train a small model on the corpus that ships with the project, and read sentences that it has not seen."""

import os
import sys
from pathlib import Path

from rich.console import Console

import hf_wordpair
from hf_wordpair.cli import main
from hf_wordpair.views.terminal import print_record

MODEL = "runs/demo"
UNSEEN = [
    "Ottilie Brandvold, who founded Skarn Robotics in 2019, now lives in Tromsø.",
    "Pellucid Audio, based in Ghent, has bought its rival Fennwick Sound.",
    "The Lantern X2 is made by Corvane Optics, where Dmitri Achebe is chief engineer.",
    "Yusuf Tallis teaches at the University of Marrowby.",
    "The meeting was postponed until further notice.",
]

os.chdir(Path(__file__).parents[1])
if status := main(["train", "examples/recipes/demo.yaml", "--output_dir", MODEL, "--overwrite"]):
    sys.exit(status)

extract = hf_wordpair.load(MODEL)
for record in extract(UNSEEN):
    print_record(record, Console())
print(f"The checkpoint is in {MODEL}.")
