"""The beam search of transformers' `generate`, without its waste.

`generate` reads a prompt once for each beam, copies the source's keys and values at every step, and goes on
with a whole batch until its last sentence ends. This finds the same outputs, and each has its own limit.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
import transformers
from transformers.modeling_outputs import BaseModelOutput

from lems_core.memory.mixing import Memory
from lems_core.pretrained.codec import Codec, Source
from lems_core.pretrained.network import FrozenModel


class Beam(NamedTuple):
    finished: bool
    score: float
    log_probability: float
    ids: list[int]


@dataclass
class _Sentence:
    limit: int
    paths: list[Beam] = field(default_factory=list)


@torch.no_grad()
def beam_search(
    network: FrozenModel,
    codec: Codec,
    sources: Sequence[Source],
    prefix: list[int],
    limits: Sequence[int],
    settings: dict[str, Any],
    memories: Sequence[Memory] = (),
) -> list[list[Beam]]:
    """Each source's outputs after `prefix`, best first. `settings` are `generate`'s arguments."""
    beam, ends, device = settings["num_beams"], settings["eos_token_id"], network.device
    opening, line_ends = codec.opening, codec.line_ends
    if network.has_encoder:
        ids, inputs = network.padded([opening + prefix] * len(sources))[0], network.encoded(sources)
    else:
        ids, real = network.padded([[*source.ids, *prefix] for source in sources], left=True)
        inputs = {"attention_mask": real}
    rules, start, cache = _rules(settings, device), ids.shape[1], None
    forced = 0 if prefix else len(opening[1:])  # `generate` counts a forced first token in the length
    sentences = live = [_Sentence(limit) for limit in limits]
    totals = torch.zeros(len(sources), 1, device=device)  # (live sentences, beams); one beam at first

    def is_end(parent: int, token: int) -> bool:
        return token in ends or (
            token in line_ends and codec.ends_line([*prefix, *ids[parent, start:].tolist(), token])
        )

    while True:
        states, output = _step(network, ids, inputs, cache)
        cache, logits = output.cache, output.logits[0].float()
        # Greedy search applies the rules to logits, and beam search to log probabilities.
        scores = rules(ids, logits).log_softmax(-1) if beam == 1 else rules(ids, logits.log_softmax(-1))
        for memory in memories:
            memory.votes(states).mix_into(scores)
        wanted = (1 + len(ends) + min(len(line_ends), 4)) * beam  # enough to fill the beam, though some end
        best, tokens = scores.topk(min(wanted, scores.shape[1]))
        best = (best + totals.view(-1, 1)).view(len(live), -1)
        best, places = best.topk(min(wanted, best.shape[1]))
        parents = (
            places // tokens.shape[1] + torch.arange(len(live), device=device)[:, None] * totals.shape[1]
        )
        tokens = tokens.view(len(live), -1).gather(1, places)

        written = ids.shape[1] - start + 1
        scale = (written + forced) ** settings["length_penalty"]
        going, kept = [], []
        for sentence, *ranked in zip(live, best.tolist(), parents.tolist(), tokens.tolist(), strict=True):
            candidates, paths = list(zip(*ranked, strict=True)), sentence.paths
            for total, parent, token in candidates[:beam]:
                if ((ended := is_end(parent, token)) or written >= sentence.limit) and total > -torch.inf:
                    paths.append(Beam(ended, total / scale, total, [*ids[parent, start:].tolist(), token]))
            paths[:] = sorted(paths, reverse=True)[:beam]
            running = [candidate for candidate in candidates if not is_end(*candidate[1:])][:beam]
            running += [(-torch.inf, *candidates[0][1:])] * (beam - len(running))
            full = len(paths) == beam and (
                settings["early_stopping"] or running[0][0] / scale <= paths[-1].score
            )
            if written < sentence.limit and not full:
                going.append(sentence)
                kept += running
        if not going:
            return [sentence.paths for sentence in sentences]

        totals, rows, tokens = (torch.tensor(column, device=device) for column in zip(*kept, strict=True))
        same_sentences = len(going) == len(live) and len(rows) == len(ids)
        if not same_sentences:
            cache.reorder_cache(rows)
            inputs["attention_mask"] = inputs["attention_mask"][rows]
            if network.has_encoder:
                inputs["encoder_outputs"] = BaseModelOutput(
                    last_hidden_state=inputs["encoder_outputs"][0][rows]
                )
        elif beam > 1:
            (cache.self_attention_cache if network.has_encoder else cache).reorder_cache(rows)
        live, totals, ids = going, totals.view(len(going), -1), torch.cat([ids[rows], tokens[:, None]], dim=1)


def _step(network: FrozenModel, ids: torch.Tensor, inputs: dict[str, Any], cache: Any) -> Any:
    new = ids if cache is None else ids[:, -1:]
    if network.has_encoder:
        return network.run(_last, **inputs, decoder_input_ids=new, cache=cache, use_cache=True)
    real = inputs["attention_mask"]
    inputs["attention_mask"] = real = torch.nn.functional.pad(
        real, (0, ids.shape[1] - real.shape[1]), value=True
    )
    positions = (real.cumsum(1) - 1).clamp(min=0)[:, -new.shape[1] :]
    return network.run(_last, **inputs, input_ids=new, position_ids=positions, cache=cache, use_cache=True)


def _last(states: torch.Tensor) -> torch.Tensor:
    return states[:, -1]


def _rules(settings: dict[str, Any], device: torch.device) -> Any:
    ends = settings["eos_token_id"]
    kinds: dict[str, Any] = {
        "repetition_penalty": transformers.RepetitionPenaltyLogitsProcessor,
        "no_repeat_ngram_size": transformers.NoRepeatNGramLogitsProcessor,
        "bad_words_ids": lambda words: transformers.NoBadWordsLogitsProcessor(words, ends),
        "min_length": lambda least: transformers.MinLengthLogitsProcessor(least, ends, str(device)),
        "suppress_tokens": lambda tokens: transformers.SuppressTokensLogitsProcessor(tokens, str(device)),
        "renormalize_logits": lambda _: transformers.LogitNormalization(),
    }
    return transformers.LogitsProcessorList(
        kind(settings[name]) for name, kind in kinds.items() if settings.get(name)
    )
