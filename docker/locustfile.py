"""Sends the requests that cf-integration has prepared, and checks each reply."""

import json
import os
import random
import re
import time
import zlib
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import accumulate, count
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies

import gevent
import gevent.ssl
import locust.stats
from gevent.queue import Queue
from geventhttpclient import URL, HTTPClient
from locust import User, events, task
from locust.env import Environment
from locust.runners import STATE_STOPPING, MasterRunner, WorkerRunner

Json = Any

# cf-integration writes the plan in place of this empty object. It holds no secret.
PLAN: Json = json.loads("{}")
BACK_OFF_SECONDS = 0.05
LINGER_SECONDS = 0.2
TOKEN_POLL_SECONDS = 0.2
BODY_LIMIT = 32 << 20
SAMPLES_OF_EACH_CAUSE = 3
CAUSE_LIMIT = 10
SAMPLE_LIMIT = 100
SAMPLE_BYTES = 64 * 1024

# The judge's kinds of flaw.
NO_RESPONSE = "no response with the request's id"
UNDECODABLE = "text that cannot be decoded"
BAD_ENVELOPE = "a broken response"
MALFORMED = "a malformed result"
REPEATED = "a repeat in a list"
OUTPUT_SCHEMA = "a result against its outputSchema"
FLAWS = {NO_RESPONSE, UNDECODABLE, BAD_ENVELOPE, MALFORMED, REPEATED, OUTPUT_SCHEMA}

CROSSED = "a reply to another call"

BASE64 = re.compile(r"[A-Za-z0-9+/]*")
HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")
VARIABLE = re.compile(r"\$\$\{|\$\{([A-Za-z_-][\w-]*)\}", re.ASCII)
PATTERN_PART = re.compile(r"\\.|\[(?:\\.|[^\]])*\]|\$|\(\?<")
WORD = re.compile(r"[^\W_]+")
TYPES = {"null": type(None), "boolean": bool, "string": str, "array": list, "object": dict}


# This process's own figures, and on the master those of each worker.
OWN = {"setup_requests": 0, "retries": 0, "began": 0.0, "stopped": 0.0, "cpu_before": 0.0}
WORKERS: dict[str, Json] = {}
# The Authorization header of a login, once it has been renewed.
RENEWED: dict[str, str] = {}
# A few failed requests of each cause.
SAMPLES: dict[str, list[Json]] = {}
# Both calls of the first reply that went to the wrong one.
CROSSED_REPLY: list[str] = []
# By interval and call: how many took each number of microseconds, and how many failed for each cause.
COUNTS: dict[tuple[int, str | None], Json] = defaultdict(lambda: {"times": Counter(), "failures": Counter()})
# The master numbers the users, as a worker does not know how many the others have.
USERS_STARTED = count()
POSITIONS: Any = Queue()
# What a matcher sees of a key that is not there.
ABSENT = object()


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


def refuse_constant(name: str) -> None:
    raise ValueError(name)


DECODER = json.JSONDecoder(parse_constant=refuse_constant)


def message_in(text: bytes) -> Json:
    """What is JSON, but no JSON-RPC message, is empty."""
    try:
        message = DECODER.decode(text.decode())
        if SURROGATE_ESCAPE.search(text):
            # This fails on half of a pair.
            json.dumps(message, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        raise Fault(UNDECODABLE) from None
    return message if isinstance(message, dict) and message.get("jsonrpc") == "2.0" else {}


def decoded_pieces(reply: Any) -> Iterator[bytes]:
    """Of a compressed body, each as soon as it has come."""
    # With this size it takes both gzip's header and zlib's.
    decoder, size = zlib.decompressobj(32 + zlib.MAX_WBITS), 0
    while piece := reply.read(1):
        decoded = decoder.decompress(piece)
        size += len(decoded)
        if size > BODY_LIMIT:
            raise Fault("reply too large")
        yield decoded


def is_compressed(reply: Any) -> bool:
    return reply.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate")


def lines_in(reply: Any) -> Iterator[bytes]:
    if not is_compressed(reply):
        yield from iter(lambda: reply.readline(b"\n"), b"")
        return
    rest = b""
    for piece in decoded_pieces(reply):
        *lines, rest = (rest + piece).split(b"\n")
        yield from (line + b"\n" for line in lines)


def proxy_options(scheme: str) -> Json:
    proxies = getproxies() if PLAN["has_proxy"] else {}
    if not (address := proxies.get(scheme) or proxies.get("all")):
        return {}
    proxy = urlsplit(address if "://" in address else f"http://{address}")
    return {
        "proxy_host": proxy.hostname,
        "proxy_port": proxy.port or 80,
        "proxy_user": proxy.username and unquote(proxy.username),
        "proxy_password": proxy.password and unquote(proxy.password),
    }


def messages_in(stream: Any) -> Iterator[bytes]:
    """The data of each event that a client would take for a message."""
    name, data = b"", list[bytes]()
    for chunk in lines_in(stream):
        for line in chunk.removeprefix(BOM_UTF8).splitlines():
            field, _, value = line.partition(b":")
            if field == b"event":
                name = value.removeprefix(b" ")
            elif field == b"data":
                data.append(value.removeprefix(b" "))
            elif not line:
                event = b"\n".join(data)
                if event.lstrip().startswith(b"{") and name in (b"", b"message"):
                    yield event
                name, data = b"", []


def is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_base64(text: str) -> bool:
    digits = "".join(text.split()).rstrip("=")
    return len(digits) % 4 != 1 and BASE64.fullmatch(digits) is not None


def fits(shape: Json, value: Json) -> bool:
    """Reads the shapes that the host's judge has, so that the rules are written once."""
    of = shape.get("of")
    match shape["kind"], value:
        case "text", str():
            return True
        case "name", str():
            return bool(value.strip())
        case "uri", str():
            return ":" in value
        case "base64", str():
            return is_base64(value)
        case "one-of", str():
            return value in of
        case "boolean", bool():
            return True
        case "integer", _:
            return is_number(value) and value % 1 == 0
        case "amount", _:
            return is_number(value) and value >= 0
        case "fraction", _:
            return is_number(value) and 0 <= value <= 1
        case "list", list():
            return all(fits(of, item) for item in value)
        case "object", dict():
            return all(field_fits(field, value) for field in of)
        case "all", _:
            return all(fits(part, value) for part in of)
        case "by-type", dict():
            return any(name == value.get("type") and fits(chosen, value) for name, chosen in of)
        case "where-set", dict():
            return fits(of["otherwise"] if value.get(of["field"]) is None else of["then"], value)
    return False


def field_fits(field: Json, value: Json) -> bool:
    return fits(field["shape"], value[field["name"]]) if field["name"] in value else not field["is_required"]


def mirrored_properties(schema: Json) -> Iterator[Json]:
    properties = schema.get("properties")
    for inner in properties.values() if isinstance(properties, dict) else []:
        if isinstance(inner, dict):
            if "x-mcp-header" in inner:
                yield inner
            yield from mirrored_properties(inner)


def has_sound_mirrors(tool: Json) -> bool:
    seen = set()
    for schema in mirrored_properties(tool["inputSchema"]):
        name = schema["x-mcp-header"]
        declared = schema.get("type", [])
        types = declared if isinstance(declared, list) else [declared]
        if not isinstance(name, str) or not HEADER_NAME.fullmatch(name) or name.lower() in seen:
            return False
        if any(kind not in ("string", "integer", "boolean", "null") for kind in types):
            return False
        seen.add(name.lower())
    return True


def keeps_promise(rules: Json, result: Json) -> bool:
    # Few tools have an outputSchema, so a worker without this package can do all else.
    import jsonschema
    import referencing

    try:
        if "validator" not in rules:
            schema = rules["output_schema"]
            # With a registry of its own it fetches nothing.
            rules["validator"] = jsonschema.validators.validator_for(schema)(schema, registry=referencing.Registry())
        return "structuredContent" in result and rules["validator"].is_valid(result["structuredContent"])
    except Exception:
        # The schema itself is unusable.
        return False


def judge(rules: Json, response: Json) -> str | None:
    """Gives the outcome's label, or none for a success. A reply that is not sound is a fault."""
    if ("result" in response) == ("error" in response):
        raise Fault(BAD_ENVELOPE)
    if "error" in response:
        if not fits(rules["error"], response["error"]):
            raise Fault(MALFORMED)
        return f"JSON-RPC error {int(response['error']['code'])}"
    result = response["result"]
    if not all(fits(shape, result) for shape in rules["common"]):
        raise Fault(MALFORMED)
    if result.get("resultType") == "input_required":
        if not fits(rules["input_required"], result) or not result.keys() & {"inputRequests", "requestState"}:
            raise Fault(MALFORMED)
        return "a request for input"
    if not all(fits(shape, result) for shape in rules["complete"]):
        raise Fault(MALFORMED)
    if unique := rules["unique"]:
        items = result[unique["key"]]
        if len({item[unique["field"]] for item in items}) < len(items):
            raise Fault(REPEATED)
        if rules["mirrored_headers"] and not all(map(has_sound_mirrors, items)):
            raise Fault(MALFORMED)
    if rules["is_tool_call"] and result.get("isError"):
        return "a tool error"
    if rules["output_schema"] is not None and not keeps_promise(rules, result):
        raise Fault(OUTPUT_SCHEMA)
    return None


def as_json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


class Scope:
    """The variables of one call."""

    def __init__(self, own: Json, row: int) -> None:
        self.own, self.row = own, row

    def get(self, name: str) -> Json:
        columns, rows = PLAN["data"]["columns"], PLAN["data"]["rows"]
        if name in self.own:
            return self.own[name]
        if name.lower() in columns:
            return rows[self.row % len(rows)][columns.index(name.lower())]
        return f"${{{name}}}"

    def text(self, name: str) -> str:
        value = self.get(name)
        return value if isinstance(value, str) else as_json(value)

    def fill_text(self, text: str) -> str:
        return VARIABLE.sub(lambda found: self.text(found[1]) if found[1] else "${", text)

    def fill(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {key: self.fill(field) for key, field in value.items()}
        if isinstance(value, list):
            return [self.fill(item) for item in value]
        if not isinstance(value, str):
            return value
        whole = VARIABLE.fullmatch(value)
        return self.get(whole[1]) if whole and whole[1] else self.fill_text(value)

    def piece(self, piece: Json) -> str:
        if "value" in piece:
            return as_json(self.get(piece["value"]))
        return as_json(self.text(piece["text"]))[1:-1] if "text" in piece else str(piece["json"])


def is_same(one: Json, other: Json) -> bool:
    """Python takes 1 for true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Python spells two things otherwise, and its `$` also matches before a last line break."""
    spellings = {"(?<": "(?P<", r"\z": r"\Z", "$": "$" if "(?m" in pattern else r"\Z"}
    return re.compile(PATTERN_PART.sub(lambda part: spellings.get(part[0], part[0]), pattern), re.ASCII)


def meets_matcher(matcher: str, argument: Json, actual: Json) -> bool | None:
    """Gives none for a key that is no matcher."""
    has_length = isinstance(actual, str | list | dict) and is_number(argument)
    match matcher:
        case "$absent":
            return argument is (actual is ABSENT)
        case "$not":
            return not matches(argument, actual)
        case "$one_of":
            return isinstance(argument, list) and any(matches(choice, actual) for choice in argument)
        case "$exact":
            return is_same(argument, actual)
        case "$length":
            return has_length and len(actual) == argument
        case "$min_length":
            return has_length and len(actual) >= argument
        case "$type":
            return is_number(actual) if argument == "number" else isinstance(actual, TYPES[argument])
        case "$pattern":
            return isinstance(actual, str) and compiled(argument).search(actual) is not None
        case "$contains" if isinstance(actual, str):
            return isinstance(argument, str) and argument in actual
        case "$contains":
            return isinstance(actual, list) and any(matches(argument, item) for item in actual)
        case "$each":
            return isinstance(actual, list) and all(matches(argument, item) for item in actual)
    return None


def matches(expected: Json, actual: Json) -> bool:
    if isinstance(expected, list) and expected and isinstance(actual, list):
        return all(map(matches, expected, actual + [ABSENT] * len(expected)))
    if not isinstance(expected, dict):
        return is_same(expected, actual)
    for key, field in expected.items():
        is_met = meets_matcher(key, field, actual)
        if is_met is None:
            is_met = isinstance(actual, dict) and matches(field, actual.get(key, ABSENT))
        if not is_met:
            return False
    return bool(expected) or isinstance(actual, dict)


def is_expected(expect: Json, result: Json, scope: Scope) -> bool:
    if expect["contains"] is not None and not holds(result, scope.fill_text(expect["contains"])):
        return False
    return expect["result"] is None or matches(scope.fill(expect["result"]), result)


def captured_from(response: Json, capture: Json) -> Json:
    value = response
    pointer = capture if isinstance(capture, str) else capture["from"]
    try:
        for step in pointer.split("/")[1:]:
            value = value[int(step) if isinstance(value, list) else step.replace("~1", "/").replace("~0", "~")]
        if isinstance(capture, str):
            return value
        if found := compiled(capture["pattern"]).search(value):
            return found[1] if found.lastindex else found[0]
    except (LookupError, TypeError, ValueError):
        pass
    raise Fault("nothing to capture")


def check_kind(call: Json, response: Json) -> None:
    expect = call["expect"]
    expected = "a tool error" if expect["is_error"] else None
    if expect["error"] is not None:
        expected = f"JSON-RPC error {expect['error']}"
    outcome = judge(call["rules"], response)
    if outcome != expected:
        raise Fault(outcome or "no error, where one was expected")


def counts_of(name: str | None) -> Json:
    """Those of the present interval. Handshakes have no name."""
    return COUNTS[int((time.monotonic() - OWN["began"]) / PLAN["interval_seconds"]), name]


def count_time(name: str | None, seconds: float) -> None:
    counts_of(name)["times"][int(float(f"{seconds * 1e6:.3g}"))] += 1


class McpUser(User):
    def on_start(self) -> None:
        self.environment.runner.send_message("cf_wants_position")
        self.position = POSITIONS.get()
        self.identity_number = self.position % len(PLAN["identities"])
        identity = self.identity = PLAN["identities"][self.identity_number]
        url = URL(identity["url"])
        self.path = url.path + (os.environ["CF_URL_QUERY"] if identity["query"] is None else identity["query"])
        secrets = {
            secret["name"]: secret["scheme"] + os.environ[secret["variable"]] for secret in identity["secret_headers"]
        }
        self.credential = identity["headers"] | secrets
        self.renewed = RENEWED if identity["is_logged_in"] else {}
        self.http = HTTPClient.from_url(
            url,
            connection_timeout=None,
            network_timeout=None,
            ssl_context_factory=lambda cafile=None: tls_context(),
            # The second connection is for answers to the server's own requests.
            concurrency=2,
            **proxy_options(url.scheme),
        )
        self.weights = list(accumulate(call["weight"] for call in PLAN["calls"]))
        self.session: dict[str, str] = {}
        self.cookies: dict[str, str] = {}
        self.is_greeted = PLAN["opening"] is None
        self.captured: dict[str, Json] = {}
        self.last_id = self.calls_made = self.calls_in_session = 0
        self.pause = self.answered_at = 0.0
        self.streams_linger = False

    def on_stop(self) -> None:
        self.end_session()

    def end_session(self) -> None:
        if self.session:
            OWN["setup_requests"] += 1
            with suppress(Fault):
                self.send("DELETE", PLAN["opening"]["initialized"], "")
            self.session = {}

    def wait_time(self) -> float:
        return self.pause

    def send(self, method: str, message: Json, body: str) -> tuple[Any, Json]:
        headers = {"accept-encoding": "identity"} | message["headers"] | self.credential | self.renewed | self.session
        if self.session and self.cookies:
            headers["cookie"] = self.cookie_header(headers.get("cookie", ""))
        if not body:
            del headers["content-type"]
        self.last_sent, self.last_reply, self.last_body = (time.time(), message, body), None, b""
        try:
            with (
                gevent.Timeout(PLAN["timeout"], Fault("timed out")),
                self.http.request(method, self.path, body.encode(), headers) as reply,
            ):
                self.last_reply = reply
                if PLAN["opening"] and reply.get("set-cookie"):
                    self.take_cookies(reply)
                return reply, self.read_response(reply)
        except Fault:
            raise
        except Exception as error:
            self.pause = max(self.pause, BACK_OFF_SECONDS)
            refused = isinstance(error, ConnectionRefusedError | gevent.ssl.SSLCertVerificationError)
            raise Fault("cannot connect" if refused else "connection closed") from None

    def take_cookies(self, reply: Any) -> None:
        for line in (value for name, value in reply.items() if name.lower() == "set-cookie"):
            pair, *attributes = (part.strip() for part in line.split(";"))
            name, _, value = pair.partition("=")
            if value and "max-age=0" not in map(str.lower, attributes):
                self.cookies[name] = value
            else:
                self.cookies.pop(name, None)

    def cookie_header(self, given: str) -> str:
        """A cookie that the user gave stays as it is."""
        pairs = [pair.strip() for pair in given.split(";") if pair]
        names = {pair.partition("=")[0] for pair in pairs}
        return "; ".join(pairs + [f"{name}={value}" for name, value in self.cookies.items() if name not in names])

    def read_response(self, reply: Any) -> Json:
        """Reads no further than the response, since a stream may stay open after it."""
        kind = reply.get("content-type", "").split(";")[0].strip().lower()
        is_stream = kind == "text/event-stream"
        if not is_stream:
            return self.read_body(reply, kind)
        for data in messages_in(reply):
            self.last_body = data
            message = message_in(data)
            if "method" in message and "id" in message:
                self.answer(message)
            elif self.is_response(message):
                self.answered_at = time.perf_counter()
                if not self.streams_linger:
                    self.streams_linger = True
                    with gevent.Timeout(LINGER_SECONDS, False):
                        reply.read()
                        self.streams_linger = False
                return message
        return None

    def read_body(self, reply: Any, kind: str) -> Json:
        body = self.last_body = b"".join(decoded_pieces(reply)) if is_compressed(reply) else reply.read()
        self.answered_at = time.perf_counter()
        if kind != "application/json" or not body:
            return None
        try:
            message = message_in(body)
        except Fault:
            # The status then says more.
            if reply.status_code != 200:
                return None
            raise
        is_early_error = reply.status_code // 100 == 4 and message.get("id") is None and "error" in message
        return message if is_early_error or self.is_response(message) else None

    def is_response(self, message: Json) -> bool:
        return "method" not in message and is_number(message.get("id")) and message["id"] == self.last_id

    def answer(self, request: Json) -> None:
        if PLAN["opening"] is None:
            raise Fault(BAD_ENVELOPE)
        refusal = {"error": {"code": -32601, "message": "this client has no answer to that"}}
        outcome = {"result": {}} if request["method"] == "ping" else refusal
        self.send(
            "POST", PLAN["opening"]["initialized"], json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome})
        )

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
            for name, value in PLAN["backend_headers"]
        ):
            raise Fault("wrong backend")
        if response is None:
            raise Fault(NO_RESPONSE)
        return reply, response

    def greet(self) -> None:
        opening = PLAN["opening"]
        self.pause = BACK_OFF_SECONDS
        self.end_session()
        self.cookies, self.captured, self.calls_in_session = {}, {}, 0
        began = time.perf_counter()
        reply, response = self.ask(opening["initialize"])
        if outcome := judge(opening["rules"], response):
            raise Fault(outcome)
        if session := reply.get("mcp-session-id"):
            self.session = {"mcp-session-id": session}
        status = self.notify(opening["initialized"])
        for pause in PLAN["early_forbidden_pauses"]:
            if status != 403:
                break
            OWN["retries"] += 1
            gevent.sleep(pause)
            status = self.notify(opening["initialized"])
        if status // 100 != 2:
            raise Fault(f"HTTP {status}")
        OWN["setup_requests"] += 2
        count_time(None, time.perf_counter() - began)
        self.is_greeted = True

    def notify(self, message: Json) -> int:
        reply, _ = self.send("POST", message, message["open_body"] + "}")
        return int(reply.status_code)

    def keep_sample(self, cause: str) -> None:
        if len(SAMPLES.get(cause, [])) == SAMPLES_OF_EACH_CAUSE or (
            cause not in SAMPLES and cause != CROSSED and len(SAMPLES) >= CAUSE_LIMIT
        ):
            return
        started, message, body = self.last_sent
        reply = self.last_reply
        # A cut could go through a secret, which only cf-integration can recognise.
        is_short = len(self.last_body) <= SAMPLE_BYTES
        sample = {
            "cause": cause,
            "started": started,
            "seconds": time.time() - started,
            "headers": message["headers"] | self.session,
            "body": body,
            "status": 0 if reply is None else reply.status_code,
            "reply_headers": {} if reply is None else dict(reply.items()),
            "reply_body": self.last_body.decode(errors="replace") if is_short else "[… too long to keep …]",
        }
        SAMPLES.setdefault(cause, []).append(sample)

    def pick_call(self) -> Json:
        """One that captures a value comes before one that needs it, and does not count towards the session's."""
        call = picked = random.choices(PLAN["calls"], cum_weights=self.weights)[0]
        while sources := [source for name, source in call["needs"] if name not in self.captured]:
            call = PLAN["calls"][sources[0]]
        self.calls_in_session += call is picked
        return call

    def next_scope(self) -> Scope:
        row = self.position + self.calls_made * PLAN["users"]
        self.calls_made += 1
        self.unique = f"{PLAN['unique_start']}{self.position + 1:06}n{self.calls_made:010}"
        own = {"unique": self.unique, "user": self.position + 1}
        return Scope(self.identity["constants"] | self.captured | own, row)

    def crossed(self, call: Json, story: str) -> Fault:
        if not CROSSED_REPLY:
            CROSSED_REPLY.append(f"call {self.calls_made} of user {self.position + 1} ({call['name']}) {story}")
        return Fault(CROSSED)

    def got_answer_of(self, call: Json, other: Json) -> Fault:
        story = f"was made as `{self.identity['name']}`\nand got the answer for `{other['name']}`"
        return self.crossed(call, story)

    def refuse_other_calls_reply(self, call: Json) -> None:
        """For a reply that lacks the call's own word."""
        words = re.finditer(PLAN["unique_start"] + r"(\d{6})n(\d{10})", self.last_body.decode(errors="replace"))
        other = next((word for word in words if word[0] != self.unique), None)
        if other and call["is_marked"]:
            whose = f"call {int(other[2])} of user {int(other[1])}"
            raise self.crossed(call, f"sent {self.unique}\nand got the reply to {whose}, which sent {other[0]}")

    def refuse_other_identitys_words(self, call: Json, result: Json) -> None:
        found = set(WORD.findall(as_json(result)))
        holders = [number for number, words in enumerate(call["own_words"]) if words and found.issuperset(words)]
        if holders and self.identity_number not in holders:
            raise self.got_answer_of(call, PLAN["identities"][holders[0]])

    def check(self, call: Json, response: Json, scope: Scope) -> None:
        # Python takes 1 for true, so results are compared by their spelling.
        spelling = repr(response.get("result")).replace(self.unique, "") if "error" not in response else None
        if spelling is None or spelling != call.get("known_sound"):
            check_kind(call, response)
            call["known_sound"] = spelling
        if "error" in response:
            return
        result = response["result"]
        if call["own_words"]:
            self.refuse_other_identitys_words(call, result)
        if not is_expected(call["expect"], result, scope):
            if not holds(result, self.unique):
                self.refuse_other_calls_reply(call)
            for other in PLAN["identities"]:
                if is_expected(call["expect"], result, Scope(scope.own | other["constants"], scope.row)):
                    raise self.got_answer_of(call, other)
            raise Fault("wrong content")
        self.captured |= {name: captured_from(response, capture) for name, capture in call["capture"].items()}

    def make_call(self, call: Json) -> tuple[float, int]:
        """Gives the seconds that it took, and the size of the reply."""
        scope = self.next_scope()
        message = {"headers": call["headers"], "open_body": "".join(map(scope.piece, call["pieces"]))}
        began = time.perf_counter()
        try:
            reply, response = self.ask(message, call["expect"]["error"] is not None)
            self.check(call, response, scope)
        except Fault as fault:
            if str(fault) in FLAWS and self.unique.encode() not in self.last_body:
                self.refuse_other_calls_reply(call)
            raise
        return self.answered_at - began, reply.content_length or 0

    @task
    def call(self) -> None:
        # A failure has no time, so that quick ones do not flatter the latencies.
        name, millis, size, fault = "MCP initialize", None, 0, None
        try:
            if not self.is_greeted:
                self.greet()
            call = self.pick_call()
            name, self.pause = call["name"], random.uniform(*call["think_time"])
            seconds, size = self.make_call(call)
            millis = seconds * 1000
            count_time(name, seconds)
        except Fault as error:
            fault = error
            self.keep_sample(str(error))
            counts_of(name)["failures"][str(error)] += 1
        events.request.fire(request_type="POST", name=name, response_time=millis, response_length=size, exception=fault)
        if self.calls_in_session == PLAN["calls_per_session"]:
            self.is_greeted = False


def take_counts() -> str:
    """As lines of JSON."""
    lines = [json.dumps({"interval": interval, "name": name, **counts}) for (interval, name), counts in COUNTS.items()]
    COUNTS.clear()
    return "".join(f"{line}\n" for line in lines)


def save_counts(lines: str) -> None:
    with Path("counts.jsonl").open("a") as file:
        file.write(lines)


def own_figures() -> Json:
    cpu_seconds = time.process_time() - OWN["cpu_before"]
    busy = cpu_seconds / (time.monotonic() - OWN["began"])
    return {
        "setup_requests": OWN["setup_requests"],
        "retries": OWN["retries"],
        "cpu_seconds": cpu_seconds,
        "busy": busy,
        "crossed_replies": CROSSED_REPLY,
        "samples": [sample for samples in SAMPLES.values() for sample in samples] if OWN["stopped"] else [],
    }


def follow_token(file: Path) -> None:
    while True:
        if file.exists():
            RENEWED["authorization"] = file.read_text()
        gevent.sleep(TOKEN_POLL_SECONDS)


@events.init.add_listener
def start_following_token(**_: Any) -> None:
    if file := os.environ.get("CF_AUTHORIZATION_FILE"):
        gevent.spawn(follow_token, Path(file))


@events.init.add_listener
def number_users(environment: Any, **_: Any) -> None:
    def give(msg: Any, **_: Any) -> None:
        environment.runner.send_message("cf_position", next(USERS_STARTED), msg.node_id)

    environment.runner.register_message("cf_wants_position", give)
    environment.runner.register_message("cf_position", lambda msg, **_: POSITIONS.put(msg.data))


@events.test_start.add_listener
def note_start(**_: Any) -> None:
    OWN.update(began=time.monotonic(), cpu_before=time.process_time())


@events.report_to_master.add_listener
def send_figures(data: Json, **_: Any) -> None:
    data["cf_figures"] = own_figures() | {"final": bool(OWN["stopped"])}
    data["cf_counts"] = take_counts()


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
    save_counts(data["cf_counts"])


@events.quit.add_listener
def write_ending(**_: Any) -> None:
    if isinstance(ENVIRONMENT[0].runner, WorkerRunner) or not OWN["began"]:
        return
    total = ENVIRONMENT[0].stats.total
    figures = list(WORKERS.values()) or [own_figures() | {"final": True}]
    save_counts(take_counts())
    ending = {
        "began": time.time() - (time.monotonic() - OWN["began"]),
        "crossed_reply": next((story for own in figures for story in own["crossed_replies"]), None),
        "seconds": (OWN["stopped"] or time.monotonic()) - OWN["began"],
        "successes": total.num_requests - total.num_failures,
        "setup_requests": sum(own["setup_requests"] for own in figures),
        "retries": sum(own["retries"] for own in figures),
        "cpu_seconds": sum(own["cpu_seconds"] for own in figures),
        "busy": max(own["busy"] for own in figures),
        "workers": sum(own["final"] for own in figures),
        "samples": [sample for own in figures for sample in own["samples"]][:SAMPLE_LIMIT],
    }
    Path("ending.json").write_text(json.dumps(ending))


ENVIRONMENT: list[Environment] = []


@events.init.add_listener
def keep_environment(environment: Environment, **_: Any) -> None:
    ENVIRONMENT.append(environment)
