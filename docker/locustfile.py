"""Sends the requests that cf-integration has prepared, and checks each reply."""

import json
import os
import random
import re
import time
from itertools import accumulate
from pathlib import Path
from typing import Any

import gevent
import gevent.ssl
from geventhttpclient import URL, HTTPClient
from locust import User, events, task
from locust.env import Environment
from locust.runners import WorkerRunner

Json = Any

# cf-integration writes the plan in place of this empty object. It holds no secret.
PLAN: Json = json.loads("{}")
BACK_OFF_SECONDS = 0.05

# This process's own figures, and on the master those of each worker.
OWN = {"setup_requests": 0, "began": 0.0, "cpu_before": 0.0}
WORKERS: dict[str, Json] = {}


class Fault(Exception):
    """Why a request failed, in the native engine's words."""

    def __repr__(self) -> str:
        return str(self)


def holds(value: Json, text: str) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return any(holds(item, text) for item in value)
    return isinstance(value, str) and text in value


def response_in(text: bytes, request_id: int) -> Json:
    try:
        message = json.loads(text)
        is_ours = message["jsonrpc"] == "2.0" and repr(message["id"]) == str(request_id)
        return message if is_ours and ("result" in message) != ("error" in message) else None
    except (ValueError, KeyError, TypeError):
        return None


def read_response(reply: Any, request_id: int) -> Json:
    """Reads no further than the response, since a stream may stay open after it."""
    kind = reply.get("content-type", "").split(";")[0].strip().lower()
    if kind != "text/event-stream":
        body = reply.read()
        return response_in(body, request_id) if kind == "application/json" else None
    data: list[bytes] = []
    while line := reply.readline(b"\n"):
        if field := re.match(rb"data: ?(.*)", line):
            data.append(field[1])
        elif not line.strip():
            if response := response_in(b"\n".join(data), request_id):
                with gevent.Timeout(0.2, False):
                    reply.read()
                return response
            data.clear()
    return None


def check(call: Json, response: Json) -> None:
    expect, result = call["expect"], response.get("result")
    if "error" in response:
        code = response["error"].get("code") if isinstance(response["error"], dict) else None
        if code is None or code != expect["error"]:
            raise Fault(f"JSON-RPC error {code if isinstance(code, int) else 0}")
    elif expect["error"] is not None:
        raise Fault("no error, where one was expected")
    elif not isinstance(result, dict):
        raise Fault("a result that is no object")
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
            ssl_context_factory=gevent.ssl.create_default_context,
        )
        self.weights = list(accumulate(call["weight"] for call in PLAN["calls"]))
        self.session: dict[str, str] = {}
        self.is_greeted = PLAN["opening"] is None
        self.last_id = 0
        self.pause = 0.0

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
                return reply, read_response(reply, self.last_id)
        except Fault:
            raise
        except Exception as error:
            self.pause = max(self.pause, BACK_OFF_SECONDS)
            refused = isinstance(error, ConnectionRefusedError)
            raise Fault("cannot connect" if refused else "connection closed") from None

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
            elapsed = time.perf_counter() - began
            check(call, response)
            # A failure has no time, so that quick ones do not flatter the latencies.
            millis, size = elapsed * 1000, reply.content_length or 0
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
    data["cf_figures"] = own_figures() | {"final": OWN.get("stopped", False)}


@events.test_stop.add_listener
def note_stop(**_: Any) -> None:
    OWN["stopped"] = True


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
        "seconds": time.monotonic() - OWN["began"],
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
