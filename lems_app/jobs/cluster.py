"""What to ask of a Slurm cluster, and how to train on nodes that this machine cannot inspect."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Self

from bitext import InputError
from lems_app.experiments.stages import Recipe
from lems_app.store import Store
from lems_core import LEMSConfig
from lems_core.tailoring import tailor


@dataclass(frozen=True)
class Cluster:
    """`sbatch` holds sbatch's long options, with underscores for dashes."""

    device: str
    sbatch: dict[str, str | bool]

    @classmethod
    def of(cls, options: Sequence[str] = (), device: str = "auto") -> Self:
        """From options such as "partition=gpu". `auto` is a GPU if they ask for one."""
        if not (shutil.which("sbatch") and shutil.which("srun")):
            raise InputError("This machine has no sbatch. Use --slurm on a cluster's login node.")
        if not find_spec("submitit"):
            raise InputError("--slurm needs submitit: `pip install 'submitit==1.5.*'`.")
        if device not in ("auto", "cpu", "cuda"):
            raise InputError(f"With --slurm, the device is auto, cpu or cuda, not {device!r}.")
        sbatch: dict[str, str | bool] = {}
        for option in options:
            if not (parts := re.fullmatch(r"-{0,2}([a-z][a-z_-]+)(?:=(.+))?", option)):
                raise InputError(
                    f"Write an sbatch option as NAME=VALUE, such as partition=gpu, not {option!r}."
                )
            sbatch[parts[1].replace("-", "_")] = parts[2] or True
        has_gpu = "gpu" in str(sbatch.get("gres")) or any(name.startswith("gpus") for name in sbatch)
        if device == "cuda" and not has_gpu:
            sbatch["gpus_per_node"] = "1"
        return cls("cuda" if device == "cuda" or (device == "auto" and has_gpu) else "cpu", sbatch)

    def recipe(self, store: Store, data: str, config: LEMSConfig) -> Recipe:
        import torch

        # Whether a node multiplies in bfloat16 cannot be told from here.
        config = replace(config, precision=config.precision or "float32")
        tailored = tailor(config, store.dataset(data).train, torch.device(self.device))
        return Recipe(data=data, config=tailored, device=self.device)
