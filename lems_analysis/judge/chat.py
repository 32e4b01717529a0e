"""Sending many requests in OpenAI's chat protocol: a few at once, with bounded retries."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from multiprocessing import TimeoutError as StillWaiting
from multiprocessing.pool import IMapIterator, ThreadPool
from typing import Any

import openai

from bitext import InputError
from lems_analysis.judge.endpoint import KEY_VARIABLE, AnswerCache, Messages

CONCURRENT_REQUESTS = 8
# Until one request has been answered, a failure most likely means a wrong address, so patience is short.
_FIRST_RETRIES, _FIRST_SECONDS, _FIRST_FAILURES = 2, 300, 3
_RETRIES, _SECONDS, _FAILURES_IN_A_ROW = 4, 600, 2 * CONCURRENT_REQUESTS
_CONNECT_SECONDS = 5
_BAD_REQUEST = (400, 413, 422)
# The client also adds headers from OPENAI_* variables, which were not set with this endpoint in mind.
_SENT_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
_CHECK_SERVER = "Check the address, and that its server is running."
_CHECK_NAMES = "Check the model's name and the address, which for most servers ends in /v1."
_CHECK_ALL = "Check that its server is ready, and that the address and the model's name are right."
_CHECK_KEY = f"Put a key that it accepts in the environment variable {KEY_VARIABLE}."
# These concern the endpoint and not one request, so they stop the work at once.
_REMEDIES = {
    **dict.fromkeys((301, 302, 303, 307, 308), "Nothing is sent on to another address: give the final one."),
    **dict.fromkeys((401, 403), _CHECK_KEY),
    **dict.fromkeys((402, 429), "Wait a while, or raise your quota."),
    **dict.fromkeys((404, 405), _CHECK_NAMES),
}


class Chat:
    """Asks one endpoint, and puts each answer in the cache as soon as it has come."""

    def __init__(self, cache: AnswerCache, settings: Mapping[str, Any], *, answered_before: bool) -> None:
        self._cache, self._endpoint, self._settings = cache, cache.endpoint, settings
        self._key = os.environ.get(self._endpoint.key_variable or "", "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{self._endpoint.key_variable} holds characters that no key has. Set it again.")
        self._client = openai.OpenAI(
            base_url=self._endpoint.url,
            api_key="none",  # `_set_headers` puts in the real one
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                trust_env=not self._endpoint.is_local,  # a proxy would take local requests off this machine
                event_hooks={"request": [self._set_headers]},
            ),
        )
        self._has_answered = False  # in this session
        self._is_known = answered_before  # whether it has ever answered a request like these
        self._failures_in_a_row = 0
        self._stopped: InputError | None = None
        self.last_failure = ""

    def ask_all(self, requests: Sequence[Messages]) -> Iterator[str | None]:
        """Each answer as it comes, or None where one request failed. Raises if the endpoint itself fails."""
        waiting = sorted(requests, key=lambda messages: -len(str(messages)))
        # Unlike an executor's, these threads do not hold up the exit of a cancelled job.
        with self._client, ThreadPool(CONCURRENT_REQUESTS) as pool:
            while waiting:
                # One at a time, and the shortest first, until the endpoint is known to work.
                batch = [waiting.pop() for _ in range(len(waiting) if self._has_answered else 1)]
                answers = pool.imap_unordered(lambda messages: self._ask(messages, self._settings), batch)
                for _ in batch:
                    yield _next_of(answers)
                # Only now, so that the answers that were on their way are in the cache.
                if self._stopped:
                    raise self._stopped
        if not self._is_known:
            raise self._refusal(_CHECK_ALL)

    def _ask(self, messages: Messages, settings: Mapping[str, Any]) -> str | None:
        if self._stopped:
            return None
        try:
            answer = self._complete(messages, settings)
        except openai.APIStatusError as error:
            status, body = error.status_code, error.body
            said = str(body.get("message", body) if isinstance(body, dict) else body or "")
            # Servers differ in the settings that they take, and name the one that they refuse.
            accepted = {name: value for name, value in settings.items() if name not in str(body)}
            if status in _BAD_REQUEST and len(accepted) < len(settings):
                return self._ask(messages, accepted)
            said = " ".join(self._without_key(said).split())[:200]
            cause = f"answered {status} ({said})" if said else f"answered {status}"
            if status in _BAD_REQUEST and self._is_known:  # such as a text too long for the model
                self.last_failure = cause
            else:
                self._fail(cause, _REMEDIES.get(status))
        except openai.APITimeoutError:
            self._fail("did not answer in time", None if self._has_answered else _CHECK_SERVER)
        except openai.APIConnectionError:
            self._fail("cannot be reached", _CHECK_SERVER)
        except _NotChat:
            self._fail("did not answer in OpenAI's chat protocol", None)
        else:
            if not self._has_answered:
                self._has_answered, self._is_known, self._settings = True, True, settings
            self._failures_in_a_row = 0
            self._cache.put(messages, answer)
            return answer
        return None

    def _complete(self, messages: Any, settings: Mapping[str, Any]) -> str:
        retries, seconds = (_RETRIES, _SECONDS) if self._has_answered else (_FIRST_RETRIES, _FIRST_SECONDS)
        client = self._client.with_options(
            max_retries=retries, timeout=openai.Timeout(seconds, connect=_CONNECT_SECONDS)
        )
        try:
            response = client.chat.completions.create(
                model=self._endpoint.model, messages=messages, **settings
            )
            content = response.choices[0].message.content or ""
            if isinstance(content, list):  # of parts, some of which hold its reasoning
                content = "".join(part.get("text", "") for part in content)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise _NotChat from None
        return self._without_key(str(content))

    def _fail(self, cause: str, remedy: str | None) -> None:
        """With a remedy, or after too many failures, nothing more is sent."""
        if remedy or self._is_known or not self.last_failure:  # or else the shortest request's says most
            self.last_failure = cause
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= (_FAILURES_IN_A_ROW if self._is_known else _FIRST_FAILURES):
            remedy = remedy or _CHECK_ALL
        if remedy and not self._stopped:
            self._stopped = self._refusal(remedy)

    def _refusal(self, remedy: str) -> InputError:
        kept = " The answers so far are kept, and will not be asked for again." if self._is_known else ""
        return InputError(f"The judge at {self._endpoint.url} {self.last_failure}. {remedy}{kept}")

    def _set_headers(self, request: Any) -> None:
        for name in set(request.headers) - _SENT_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def _without_key(self, text: str) -> str:
        """A server may repeat the key that it was sent. A short one is a stand-in, such as "ollama"."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


class _NotChat(Exception):
    """The response is something else, such as a web page."""


def _next_of(answers: IMapIterator) -> str | None:
    while True:
        with suppress(StillWaiting):  # a wait without end would not notice that the job is cancelled
            return answers.next(timeout=0.5)
