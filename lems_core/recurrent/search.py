"""Batched beam search. A beam of one is greedy decoding."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from bitext.vocabulary import END, PAD, START
from lems_core.recurrent.networks import Decoder, Encoding


class Path(NamedTuple):
    ids: list[int]  # ends with END
    log_probability: float
    finished: bool  # False if the limit forced its end


@torch.inference_mode()
def beam_search(
    decoder: Decoder,
    encoding: Encoding,
    copies: Tensor,
    limits: Tensor,
    beam: int,
    prefix: Sequence[int] = (),
    no_repeat_ngram: int = 0,
) -> list[list[Path]]:
    """Up to `beam` outputs a sentence, likeliest first, that start with `prefix` and keep to its limit."""
    count, device = len(limits), limits.device
    found: list[list[Path]] = [[] for _ in range(count)]
    sentences = torch.arange(count, device=device)  # those still being decoded
    paths = torch.full((count, 1, 1), START, device=device)  # (sentences, width, steps)
    scores = torch.zeros(count, 1, device=device)
    ended = torch.zeros(count, 1, dtype=torch.bool, device=device)
    state = decoder.start(encoding)
    step = 0
    while len(sentences):
        features, state = decoder.step(paths[..., -1], state, encoding)
        choices = decoder.log_probabilities(features, encoding, copies)  # (sentences, width, tokens)
        if no_repeat_ngram and step >= max(no_repeat_ngram, len(prefix)):
            _block_repeats(choices, paths, no_repeat_ngram)
        gains, tokens = _best_continuations(choices, ended, step >= limits, beam, step, prefix)
        width = paths.shape[1]
        totals = (scores[..., None] + gains).flatten(1)
        scores, picked = totals.topk(min(beam, totals.shape[1]))
        parents = picked // gains.shape[-1] + width * torch.arange(len(sentences), device=device)[:, None]
        newest = tokens.flatten(1).gather(1, picked)
        paths = torch.cat([paths.flatten(0, 1)[parents], newest[..., None]], dim=-1)
        ended = (newest == END) | (newest == PAD) | scores.isneginf()
        done = ended.all(1)
        if done.any():
            parts = (part[done].tolist() for part in (sentences, limits, paths, scores))
            for sentence, limit, outputs, totals_ in zip(*parts, strict=True):
                found[sentence] = [
                    Path(ids[1 : ids.index(END) + 1], total, ids.index(END) <= limit)
                    for ids, total in zip(outputs, totals_, strict=True)
                    if total > -torch.inf
                ]
            rest = (~done).nonzero()[:, 0]
            sentences, paths, scores, ended, parents, copies, limits = (
                part[rest] for part in (sentences, paths, scores, ended, parents, copies, limits)
            )
            encoding = encoding.take(rest)
        state = state.take(parents.flatten())
        step += 1
    return found


def _block_repeats(choices: Tensor, paths: Tensor, size: int) -> None:
    """Rule out each token that would complete an n-gram that its path already has."""
    ngrams = paths.unfold(-1, size, 1)  # (sentences, width, n-grams, size)
    begun = (ngrams[..., :-1] == ngrams[..., -1:, 1:]).all(-1)
    choices.scatter_(-1, ngrams[..., -1].masked_fill(~begun, PAD), -torch.inf)


def _best_continuations(
    choices: Tensor, ended: Tensor, must_end: Tensor, beam: int, step: int, prefix: Sequence[int]
) -> tuple[Tensor, Tensor]:
    """Log probabilities and tokens, (sentences, width, options). An ended path takes PAD, at no cost."""
    if step < len(prefix):
        return choices[..., prefix[step], None].clamp(min=-1e4), torch.full_like(
            ended, prefix[step], dtype=torch.long
        )[..., None]
    ending = choices[..., END].clamp(min=-1e4)
    choices[..., : END + (step == 0)] = -torch.inf  # no reserved token, and no empty output
    gains, tokens = choices.max(-1, keepdim=True) if beam == 1 else choices.topk(min(beam, choices.shape[-1]))
    closed = ended | must_end[:, None]
    gains.masked_fill_(closed[..., None], -torch.inf)
    gains[..., 0] = torch.where(closed, ending.masked_fill(ended, 0.0), gains[..., 0])
    tokens[..., 0] = torch.where(closed, torch.where(ended, PAD, END), tokens[..., 0])
    return gains, tokens
