"""Tokens in, the next token out. onnxruntime does the arithmetic of the network that convert.py wrote."""

import os
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np
import onnxruntime
import psutil
from numpy.typing import NDArray

Scores = NDArray[np.float32]  # one for each token of the vocabulary: the higher, the likelier
Pick = Callable[[Scores], int]
_READ_AT_ONCE = 64  # between pieces of this many tokens, a reply can be stopped
_GUESSES = 3


class Engine:
    """Runs one conversation at a time. `tokens` are those that it has read, and need not read again."""

    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        # Real cores, since a second thread on one gains little; and no more than we are allowed.
        allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        options.intra_op_num_threads = min(allowed, max(2, psutil.cpu_count(logical=False) or 2), 8)
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
        self._binding = self._session.io_binding()
        self.tokens: list[int] = []
        # The KV cache: what each layer has worked out about each token. The network writes it in place.
        self._cache = []
        for slot in self._session.get_inputs():
            if slot.name.startswith("cache"):
                self._cache.append(onnxruntime.OrtValue.ortvalue_from_numpy(np.zeros(slot.shape, np.float32)))
                self._binding.bind_ortvalue_input(slot.name, self._cache[-1])
                self._binding.bind_ortvalue_output(f"new_{slot.name}", self._cache[-1])

    def known(self, prompt: list[int]) -> int:
        """How many of the prompt's first tokens are in the cache. The last is always read again."""
        same = takewhile(lambda pair: pair[0] == pair[1], zip(self.tokens, prompt[:-1], strict=False))
        return len(list(same))

    def generate(self, prompt: list[int], pick: Pick, stopped: Callable[[], bool]) -> Iterator[int]:
        """Continue the prompt, with each token chosen by `pick`, for as long as the caller wants more."""
        earlier, text = self.tokens, list(prompt)
        self.tokens = prompt[: self.known(prompt)]
        follows = _what_follows(prompt) | _what_follows(earlier[len(self.tokens) :])
        while not stopped():
            unread = text[len(self.tokens) :]
            if len(unread) > _READ_AT_ONCE:
                self.read(unread[:_READ_AT_ONCE], 1)
                continue
            # Checking several tokens costs little more than writing one. So guess the next few from the
            # text so far, and keep those that the model picks anyway. Its reply is the same, but sooner.
            guesses = _guess(text, follows)
            scores = self.read(unread + guesses, 1 + len(guesses))
            for row, guess in zip(scores, [*guesses, None], strict=True):
                text.append(pick(row))
                follows |= _what_follows(text[-3:])
                yield text[-1]
                if text[-1] != guess:
                    break
            self.tokens = text[:-1]  # forget any wrong guesses

    def read(self, tokens: list[int], scored: int) -> Scores:
        """Add tokens to the cache. Return the scores of what may follow each of the last `scored`."""
        length = len(self.tokens) + len(tokens)
        self._binding.bind_cpu_input("tokens", np.array([tokens], np.int64))
        self._binding.bind_cpu_input("scored", np.arange(-scored, 0, dtype=np.int64))
        self._binding.bind_cpu_input("last", np.array([length - 1], np.int32))
        self._binding.bind_cpu_input("length", np.array(length, np.int32))
        self._binding.bind_output("scores")
        self._session.run_with_iobinding(self._binding)
        self.tokens += tokens
        scores: Scores = self._binding.get_outputs()[-1].numpy()[0]
        return scores


def sampler(temperature: float, seed: int | None, banned: Callable[[], list[int]]) -> Pick:
    """A way to pick a token. At temperature 0 it is the likeliest; above that, chance has a say."""
    dice = np.random.default_rng(None if seed is None else seed % 2**64)

    def pick(scores: Scores) -> int:
        scores[banned()] = -np.inf
        # With Gumbel noise added, each token wins as often as softmax(scores / temperature) says.
        noise = temperature * dice.gumbel(size=len(scores)) if temperature else 0
        return int(np.argmax(scores + noise))

    return pick


def _what_follows(tokens: list[int]) -> dict[tuple[int, ...], int]:
    return {(tokens[i], tokens[i + 1]): tokens[i + 2] for i in range(len(tokens) - 2)}


def _guess(text: list[int], follows: dict[tuple[int, ...], int]) -> list[int]:
    end = text[-2:]
    while len(end) < 2 + _GUESSES and tuple(end[-2:]) in follows:
        end.append(follows[tuple(end[-2:])])
    # Never none: a lone token is rounded in another way, and the reply would then depend on the cache.
    return end[2:] or end[-1:]
