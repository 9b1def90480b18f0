"""The offline model: a script behind the same HTTP interface as a real provider."""

import itertools
import threading
from typing import Any

from minimal_agents._errors import LLMError
from minimal_agents._internal.loopback import LoopbackServer, Request, Response, StandIn
from minimal_agents.llm._reply import RawReply
from minimal_agents.llm._scripted import Script, ScriptedLLMBackend, Turn, turns_of
from minimal_agents.llm.rules import BadRequest, check_reasoning, read_request
from minimal_agents.offline import _wire
from minimal_agents.offline._faults import IN_THE_MESSAGE, IN_THE_STREAM, INSTEAD_OF_A_REPLY, FaultyTurn
from minimal_agents.run import Message


class OfflineModel(StandIn):
    """Serves scripted turns on a free loopback port, whatever `.env` says.

    `endpoint` holds a client's keyword arguments, and `requests` the body of each request accepted.
    """

    def __init__(self, turns: Script) -> None:
        self._script = ScriptedLLMBackend(map(self._note_fault, turns_of(turns)))
        self._fault = ""
        self._replies: list[Message] = []
        self._lock = threading.Lock()
        self._call_numbers = itertools.count(1)
        self.requests: list[dict[str, Any]] = []
        self._server = LoopbackServer(self._answer)
        # The key is shorter than any real one, so it is never mistaken for a secret to hide.
        self.endpoint = {"model": _wire.MODEL_NAME, "api_key": "no-key", "base_url": f"{self._server.url}/v1"}

    def _answer(self, request: Request) -> Response:
        if (request.method, request.path) == ("GET", "/v1/models"):
            model = {"id": _wire.MODEL_NAME, "object": "model", "created": 0, "owned_by": "minimal-agents"}
            return Response.json({"object": "list", "data": [model]})
        if (request.method, request.path) != ("POST", "/v1/chat/completions"):
            return _error(f"The scripted model serves POST /v1/chat/completions, not {request.path}.", 404)
        try:
            body = read_request(request.body)
            with self._lock:
                check_reasoning(body["messages"], self._replies)
                self.requests.append(body)
                return self._respond(body)
        except (BadRequest, LLMError) as error:
            return _error(str(error))

    def _respond(self, body: dict[str, Any]) -> Response:
        reply, number = self._play(body), len(self.requests)
        if self._fault in INSTEAD_OF_A_REPLY:
            return INSTEAD_OF_A_REPLY[self._fault]
        if self._fault in IN_THE_MESSAGE:
            IN_THE_MESSAGE[self._fault](reply)
        self._replies.append(reply.message)
        if not body.get("stream"):
            if self._fault in IN_THE_STREAM:
                raise LLMError(f"The fault {self._fault} happens only in a stream. Ask with stream=True.")
            return Response.json(_wire.completion(reply, body, number))
        chunks = list(_wire.chunks(reply, body, number))
        if self._fault in IN_THE_STREAM:
            chunks = IN_THE_STREAM[self._fault](chunks)
        return Response(200, "text/event-stream", _wire.server_sent_events(chunks))

    def _note_fault(self, turn: Turn) -> Turn:
        """Called as the script reaches each turn."""
        self._fault = turn.fault if isinstance(turn, FaultyTurn) else ""
        return turn.turn if isinstance(turn, FaultyTurn) else turn

    def _play(self, body: dict[str, Any]) -> RawReply:
        try:
            reply = self._script.complete(body["messages"], body.get("tools") or [], lambda piece: None)
        except LLMError:
            raise
        except BaseException as error:  # on this thread nobody would see it, so the client is told
            raise LLMError(f"A turn of the script raised {type(error).__name__}: {error}") from error
        for call in reply.message.get("tool_calls", ()):
            if call["id"] is None:
                call["id"] = f"call_{next(self._call_numbers)}"
        return reply


def _error(message: str, status: int = 400) -> Response:
    # 400 rather than 500 for a faulty script too: clients retry a 500, which would skip turns.
    return Response.error(message, status, "scripted_model_error")
