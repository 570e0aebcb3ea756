"""Sends the requests that cf-integration has prepared, and checks each reply."""

import json
import os
import random
import time
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import gevent
import gevent.ssl
import locust.stats
from geventhttpclient import URL, HTTPClient
from locust import User, events, task
from locust.env import Environment
from locust.runners import STATE_STOPPING, MasterRunner, WorkerRunner

Json = Any

# cf-integration writes the plan in place of this empty object. It holds no secret.
PLAN: Json = json.loads("{}")
BACK_OFF_SECONDS = 0.05
LINGER_SECONDS = 0.2


# This process's own figures, and on the master those of each worker.
OWN = {"setup_requests": 0, "began": 0.0, "stopped": 0.0, "cpu_before": 0.0}
WORKERS: dict[str, Json] = {}


class Fault(Exception):
    """Why a request failed, in the native engine's words."""

    def __repr__(self) -> str:
        return str(self)


def four_digits(response_time: float) -> Any:
    return float(f"{response_time:.4g}")


def percentiles(csv: Any, entry: Any, use_current: bool = False) -> Any:
    is_current = use_current and entry.use_response_times_cache
    at = entry.get_current_response_time_percentile if is_current else entry.get_response_time_percentile
    return [at(share) or 0 for share in csv.percentiles_to_report] if entry.num_requests else csv.percentiles_na


# Locust keeps two digits of a time and writes it without its fraction, so 1,049 ms would pass for 1 s.
locust.stats.bucket_response_time = four_digits
locust.stats.StatsCSV._percentile_fields = percentiles  # type: ignore[method-assign,assignment]


@cache
def tls_context() -> Any:
    """One for all users, with the system's roots. Loading those stalls every user."""
    return gevent.ssl.create_default_context()


def holds(value: Json, text: str) -> bool:
    if isinstance(value, dict):
        value = [field for key, field in value.items() if key != "_meta"]
    if isinstance(value, list):
        return any(holds(item, text) for item in value)
    return isinstance(value, str) and text in value


def message_in(text: bytes) -> Json:
    """Without its null parts. What is no JSON-RPC message is empty."""
    try:
        message = {key: part for key, part in json.loads(text).items() if part is not None}
    except (ValueError, AttributeError, RecursionError):
        return {}
    return message if message.get("jsonrpc") == "2.0" else {}


def messages_in(stream: Any) -> Iterator[bytes]:
    """The data of each event that a client would take for a message."""
    name, data = b"", list[bytes]()
    while chunk := stream.readline(b"\n"):
        for line in chunk.removeprefix(BOM_UTF8).splitlines():
            field, _, value = line.partition(b":")
            if field == b"event":
                name = value.removeprefix(b" ")
            elif field == b"data":
                data.append(value.removeprefix(b" "))
            elif not line:
                if data and name in (b"", b"message"):
                    yield b"\n".join(data)
                name, data = b"", []


def check(call: Json, response: Json) -> None:
    expect, result = call["expect"], response.get("result")
    if "error" in response:
        code = response["error"].get("code") if isinstance(response["error"], dict) else None
        if code is None or code != expect["error"]:
            raise Fault(f"JSON-RPC error {code if isinstance(code, int) else 0}")
    elif expect["error"] is not None:
        raise Fault("no error, where one was expected")
    elif not isinstance(result, dict):
        raise Fault("a result that is no object, or nests too deeply")
    elif result.get("resultType", "complete") != "complete":
        raise Fault("a result that is not complete")
    elif (result.get("isError") not in (None, False)) != expect["is_error"]:
        raise Fault("isError")
    elif call["method"] == "tools/call" and not (
        isinstance(result.get("content"), list) and (result["content"] or "structuredContent" in result)
    ):
        raise Fault("no content")
    elif expect["contains"] is not None and not holds(result, expect["contains"]):
        raise Fault("wrong content")


class McpUser(User):
    def on_start(self) -> None:
        url = URL(PLAN["url"])
        self.path = url.path + (os.environ["CF_URL_QUERY"] if PLAN["query"] is None else PLAN["query"])
        self.secrets = {name: scheme + os.environ[variable] for name, scheme, variable in PLAN["secret_headers"]}
        self.http = HTTPClient.from_url(
            url,
            connection_timeout=None,
            network_timeout=None,
            ssl_context_factory=lambda cafile=None: tls_context(),
            # The second connection is for answers to the server's own requests.
            concurrency=2,
        )
        self.weights = list(accumulate(call["weight"] for call in PLAN["calls"]))
        self.session: dict[str, str] = {}
        self.is_greeted = PLAN["opening"] is None
        self.last_id = 0
        self.pause = self.answered_at = 0.0
        self.streams_linger = False

    def on_stop(self) -> None:
        if self.session:
            OWN["setup_requests"] += 1
            try:
                self.send("DELETE", PLAN["opening"][1], "")
            except Fault:
                self.session = {}

    def wait_time(self) -> float:
        return self.pause

    def send(self, method: str, message: Json, body: str) -> tuple[Any, Json]:
        headers = message["headers"] | self.secrets | self.session
        try:
            with (
                gevent.Timeout(PLAN["timeout"], Fault("timed out")),
                self.http.request(method, self.path, body.encode(), headers) as reply,
            ):
                return reply, self.read_response(reply)
        except Fault:
            raise
        except Exception as error:
            self.pause = max(self.pause, BACK_OFF_SECONDS)
            refused = isinstance(error, ConnectionRefusedError | gevent.ssl.SSLCertVerificationError)
            raise Fault("cannot connect" if refused else "connection closed") from None

    def read_response(self, reply: Any) -> Json:
        """Reads no further than the response, since a stream may stay open after it."""
        kind = reply.get("content-type", "").split(";")[0].strip().lower()
        is_stream = kind == "text/event-stream"
        for message in map(message_in, messages_in(reply) if is_stream else [reply.read()]):
            if "method" in message:
                if "id" in message:
                    self.answer(message)
            elif repr(message.get("id")) == str(self.last_id) and ("result" in message) != ("error" in message):
                self.answered_at = time.perf_counter()
                if is_stream and not self.streams_linger:
                    self.streams_linger = True
                    with gevent.Timeout(LINGER_SECONDS, False):
                        reply.read()
                        self.streams_linger = False
                return message if is_stream or kind == "application/json" else None
        return None

    def answer(self, request: Json) -> None:
        if PLAN["opening"] is None:
            raise Fault("a request from a stateless server")
        refusal = {"error": {"code": -32601, "message": "this client has no answer to that"}}
        outcome = {"result": {}} if request["method"] == "ping" else refusal
        self.send("POST", PLAN["opening"][1], json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}))

    def ask(self, message: Json, expects_error: bool = False) -> tuple[Any, Json]:
        self.last_id += 1
        reply, response = self.send("POST", message, f'{message["open_body"]},"id":{self.last_id}}}')
        status = reply.status_code
        if status == 404 and self.session:
            self.session, self.is_greeted = {}, False
            raise Fault("session lost")
        if status != 200 and not (expects_error and status // 100 == 4 and "error" in (response or {})):
            raise Fault(f"HTTP {status}")
        if any(
            [found for key, found in reply.items() if key.lower() == name.lower()] != [value]
            for name, value in PLAN["identity"]
        ):
            raise Fault("wrong backend")
        if response is None:
            raise Fault("no response with the request's id")
        return reply, response

    def greet(self) -> None:
        initialize, initialized = PLAN["opening"]
        self.pause, self.session = BACK_OFF_SECONDS, {}
        reply, response = self.ask(initialize)
        if "error" in response:
            raise Fault("JSON-RPC error")
        if session := reply.get("mcp-session-id"):
            self.session = {"mcp-session-id": session}
        status = self.send("POST", initialized, initialized["open_body"] + "}")[0].status_code
        if status // 100 != 2:
            raise Fault(f"HTTP {status}")
        OWN["setup_requests"] += 2
        self.is_greeted = True

    @task
    def call(self) -> None:
        name, millis, size, fault = "MCP initialize", None, 0, None
        try:
            if not self.is_greeted:
                self.greet()
            call = random.choices(PLAN["calls"], cum_weights=self.weights)[0]
            name, self.pause = call["name"], random.uniform(*call["think_time"])
            began = time.perf_counter()
            reply, response = self.ask(call["message"], call["expect"]["error"] is not None)
            check(call, response)
            # A failure has no time, so that quick ones do not flatter the latencies.
            millis, size = (self.answered_at - began) * 1000, reply.content_length or 0
        except Fault as error:
            fault = error
        events.request.fire(request_type="POST", name=name, response_time=millis, response_length=size, exception=fault)


def own_figures() -> Json:
    cpu_seconds = time.process_time() - OWN["cpu_before"]
    busy = cpu_seconds / (time.monotonic() - OWN["began"])
    return {"setup_requests": OWN["setup_requests"], "cpu_seconds": cpu_seconds, "busy": busy}


@events.test_start.add_listener
def note_start(**_: Any) -> None:
    OWN.update(began=time.monotonic(), cpu_before=time.process_time())


@events.report_to_master.add_listener
def send_figures(data: Json, **_: Any) -> None:
    data["cf_figures"] = own_figures() | {"final": bool(OWN["stopped"])}


@events.test_stopping.add_listener
def wait_for_workers(environment: Environment, **_: Any) -> None:
    """By itself the master gives them half a second, however long their last calls take."""
    if isinstance(master := environment.runner, MasterRunner):
        # While it counts as running, the master would give an ended worker's users to the others.
        master.update_state(STATE_STOPPING)
        workers = len(master.clients.spawning + master.clients.running + master.clients.ready)
        master.send_message("quit")
        with gevent.Timeout(environment.stop_timeout + 5, False):
            while sum(own["final"] for own in WORKERS.values()) < workers:
                gevent.sleep(0.01)


@events.test_stop.add_listener
def note_stop(**_: Any) -> None:
    OWN["stopped"] = OWN["stopped"] or time.monotonic()


@events.worker_report.add_listener
def keep_figures(client_id: str, data: Json) -> None:
    WORKERS[client_id] = data["cf_figures"]


@events.quit.add_listener
def write_ending(**_: Any) -> None:
    if isinstance(ENVIRONMENT[0].runner, WorkerRunner) or not OWN["began"]:
        return
    total = ENVIRONMENT[0].stats.total
    figures = list(WORKERS.values()) or [own_figures() | {"final": True}]
    ending = {
        "seconds": (OWN["stopped"] or time.monotonic()) - OWN["began"],
        "successes": total.num_requests - total.num_failures,
        "setup_requests": sum(own["setup_requests"] for own in figures),
        "cpu_seconds": sum(own["cpu_seconds"] for own in figures),
        "busy": max(own["busy"] for own in figures),
        "workers": sum(own["final"] for own in figures),
    }
    Path("ending.json").write_text(json.dumps(ending))


ENVIRONMENT: list[Environment] = []


@events.init.add_listener
def keep_environment(environment: Environment, **_: Any) -> None:
    ENVIRONMENT.append(environment)
