"""Joey NMT's recurrent model, at the sizes of one of our configs."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.commands import peak_megabytes
from benchmarks.peers import peer_python
from bitext import Dataset
from lems_core import LEMSConfig

_LIBRARIES = (
    "numpy matplotlib plotly sacrebleu sentencepiece subword-nmt tensorboard pyyaml tqdm importlib_metadata"
)
_STEPS_BETWEEN_VALIDATIONS = 200


class Joey:
    def __init__(self, folder: Path, data: Dataset, config: LEMSConfig, threads: int) -> None:
        # Joey's own pins are older than the torch that both sides are to share.
        self.python = peer_python(
            "joeynmt", ["torch==2.13.0"], _LIBRARIES.split(), ["--no-deps", "joeynmt==2.3.0"]
        )
        self.folder, self.threads, self.dev_pairs = folder, threads, len(data.dev)
        self.peak_megabytes = 0
        for split, corpus in {"train": data.train, "dev": data.dev}.items():
            for side, lines in {"src": corpus.sources, "trg": corpus.targets}.items():
                (folder / f"{split}.{side}").write_text("\n".join(lines) + "\n", encoding="utf-8")
        self.settings = _settings(folder, config)

    def train(self, bleu: float, most_seconds: float) -> dict[str, float | None]:
        """Train until greedy dev BLEU reaches `bleu`. Seconds are those of training steps alone."""
        rates: list[float] = []
        seconds, reached, last, mark = 0.0, None, 0.0, None
        with closing(self._log("train", "--skip-test")) as lines:
            for line in lines:
                now = time.perf_counter()
                if found := re.search(r"Tokens per Sec: +(\d+)", line):
                    if reached or (last and seconds > most_seconds):
                        break  # only now has the last validation's checkpoint been written
                    seconds += now - (mark or now)
                    rates.append(float(found[1]))
                elif found := re.search(r"Evaluation result.*bleu: +([\d.]+)", line):
                    last = float(found[1])
                    reached = seconds if last >= bleu else None
                    print(f"Joey NMT: dev BLEU {last} after {seconds:.0f} s", file=sys.stderr)
                mark = now
        return {
            "tokens_per_second": len(rates) / sum(1 / rate for rate in rates),
            "seconds_to_bleu": reached,
            "last_bleu": last,
        }

    def sentences_per_second(self, beam: int) -> float:
        self.settings["testing"]["beam_size"] = beam
        [seconds] = re.findall(r"Generation took ([\d.]+)", "".join(self._log("test")))
        return self.dev_pairs / float(seconds)

    def _log(self, mode: str, *flags: str) -> Generator[str, None, None]:
        path = self.folder / "config.yaml"
        path.write_text(json.dumps(self.settings), encoding="utf-8")
        threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(self.threads))
        process = subprocess.Popen(
            [self.python, "-m", "joeynmt", mode, path, *flags],
            cwd=self.folder,
            env=os.environ | threads,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert process.stdout
        seen = []
        try:
            for line in process.stdout:
                seen.append(line)
                yield line
        except GeneratorExit:
            self.peak_megabytes = peak_megabytes(process.pid)
            process.kill()
            process.wait()
            raise
        if process.wait():
            raise RuntimeError("Joey NMT failed:\n" + "".join(seen[-20:]))


def _settings(folder: Path, config: LEMSConfig) -> dict[str, Any]:
    assert config.hidden
    units = {"level": "word", "voc_min_freq": 2, "max_length": 200}
    layer = {"type": "recurrent", "rnn_type": "lstm", "num_layers": 1, "dropout": config.dropout}
    embeddings = {"embeddings": {"embedding_dim": config.embedding}}
    return {
        "name": "peer",
        "joeynmt_version": "2.3.0",
        "model_dir": str(folder / "model"),
        "use_cuda": False,
        "data": {split: str(folder / split) for split in ("train", "dev")}
        | {side: {"lang": side} | units for side in ("src", "trg")},
        "testing": {
            "beam_size": 1,
            "beam_alpha": 1.0,
            "batch_size": 128,
            "max_output_length": 100,
            "eval_metrics": ["bleu"],
            "sacrebleu_cfg": {"tokenize": "none"},
        },
        "training": {
            "optimizer": "adam",
            "learning_rate": config.learning_rate,
            "scheduling": "exponential",
            "decrease_factor": 0.8,
            "label_smoothing": config.label_smoothing,
            "clip_grad_norm": 1.0,
            "batch_size": config.batch_size,
            "epochs": 30,
            "logging_freq": 20,
            "validation_freq": _STEPS_BETWEEN_VALIDATIONS,
            "early_stopping_metric": "bleu",
            "print_valid_sents": [],
            "keep_best_ckpts": 1,
            "overwrite": True,
        },
        "model": {
            "initializer": "xavier_uniform",
            "embed_initializer": "normal",
            "embed_init_weight": 0.3,
            "encoder": layer | embeddings | {"hidden_size": config.hidden // 2, "bidirectional": True},
            "decoder": layer
            | embeddings
            | {"hidden_size": config.hidden, "attention": "luong", "hidden_dropout": config.dropout},
        },
    }
