// The filter, the keys, and each row's traffic. A server's text only ever becomes text nodes.

const rows = [...document.querySelectorAll(".row")];
const filter = document.querySelector("search input");

function element(name, className, ...children) {
  const made = document.createElement(name);
  made.className = className;
  made.append(...children);
  return made;
}

// Characters that would be invisible, or would reorder what follows.
const UNPRINTABLE = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

function visible(text) {
  return text.replace(UNPRINTABLE, (letter) => `\\u{${letter.codePointAt(0).toString(16)}}`);
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

// The archive is read when the first row is opened, so that a long one does not delay the page.
let pages;

function pageOf(id) {
  if (!pages) {
    const { log } = JSON.parse(document.getElementById("traffic").textContent);
    pages = new Map(log.pages.map((page) => [page.id, { ...page, requests: [] }]));
    for (const entry of log.entries) {
      const { requests } = pages.get(entry.pageref);
      if (entry._side === "client") {
        requests.push({ client: entry, behind: [] });
      } else {
        requests.at(-1).behind.push(entry);
      }
    }
  }
  return pages.get(id);
}

const TOKENS = /"(?:[^"\\]|\\.)*"|[{[]\s*[}\]]|[{}[\],:]|[^\s{}[\],:"]+/g;

// Every stateless request has these, so each gets one line.
const ROUTINE = /^\/params\/_meta\/io\.modelcontextprotocol~1/;

// Lays JSON out in lines, each with its pointer. Parsing it would round long numbers.
function jsonLines(text) {
  const lines = [{ text: "", pointer: "" }];
  const path = [];
  const pointer = () => path.map((step) => `/${step}`).join("");
  const breakLine = () => {
    if (!ROUTINE.test(pointer())) {
      lines.push({ text: "  ".repeat(path.length), pointer: pointer() });
    }
  };
  let previous;
  for (const token of text.match(TOKENS)) {
    if (token === "}" || token === "]") {
      path.pop();
      breakLine();
    }
    lines.at(-1).text += token === ":" ? ": " : token;
    if (token === "{" || token === "[") {
      path.push(token === "[" ? 0 : "");
      breakLine();
    } else if (token === ",") {
      const step = path.pop();
      path.push(typeof step === "number" ? step + 1 : "");
      breakLine();
    } else if (token === ":") {
      path[path.length - 1] = JSON.parse(previous).replaceAll("~", "~0").replaceAll("/", "~1");
      if (!ROUTINE.test(lines.at(-1).pointer)) {
        lines.at(-1).pointer = pointer();
      }
    }
    previous = token;
  }
  return lines;
}

function payloads({ mimeType, text }) {
  if (!mimeType.toLowerCase().startsWith("text/event-stream")) {
    return [text];
  }
  const events = [];
  for (const event of text.split(/\r?\n\r?\n/)) {
    const lines = event.split(/\r?\n/);
    const data = lines.filter((line) => line.startsWith("data:")).map((line) => line.slice(5));
    const name = lines.find((line) => /^event:(?! ?message$)/.test(line));
    // What is no event, such as the mark of a cut, is shown as it is.
    events.push(name ?? "", data.length ? data.join("\n").trim() : event.trim());
  }
  return events.filter(Boolean);
}

function body(content, markedPointer) {
  const block = element("pre", "");
  // Where one side has a result and the other an error, both are marked.
  const marked = ["/result", "/error"].includes(markedPointer) ? ["/result", "/error"] : [markedPointer];
  const isMarked = ({ pointer }) => marked.some((own) => own && `${pointer}/`.startsWith(`${own}/`));
  for (const payload of payloads(content)) {
    const lines = parsed(payload) === undefined ? [{ text: payload, pointer: "" }] : jsonLines(payload);
    for (const line of lines) {
      const text = `${visible(line.text)}\n`;
      block.append(isMarked(line) ? element("mark", "", text) : text);
    }
  }
  block.normalize();
  block.tabIndex = 0;
  return block;
}

function panel(title, firstLine, headers, content, markedPointer) {
  const lines = headers.map(({ name, value }) => `${name}: ${value}`).join("\n");
  const head = element("details", "", element("summary", "", visible(firstLine)), element("pre", "", visible(lines)));
  const shown = content?.text ? body(content, markedPointer) : element("p", "dim", "No body");
  return element("div", "", element("h4", "", title), head, shown);
}

function outcome({ status, headers, _error }) {
  // Over stdio the status is our own.
  const isBridged = headers.some(({ name, value }) => name === "via" && value === "stdio");
  const answer = isBridged ? "stdout" : `HTTP ${status}`;
  return [status ? answer : "No reply", _error].filter(Boolean).join(": ");
}

function requestPanel(title, { request }, markedPointer) {
  return panel(title, `${request.method} ${request.url}`, request.headers, request.postData, markedPointer);
}

function replyPanel(title, { response }, markedPointer) {
  return panel(title, outcome(response), response.headers, response.content, markedPointer);
}

function describe({ request, response, time }) {
  const sent = parsed(request.postData?.text);
  const words = [sent?.method ?? request.method, sent?.params?.name ?? sent?.params?.uri];
  const what = words.filter((word) => typeof word === "string").join(" ");
  return visible(`${what.slice(0, 200)} → ${outcome(response)}, ${Math.round(time)} ms`);
}

// A part that is filled when it is first opened.
function folded(className, title, fill) {
  const part = element("details", className, element("summary", "", ...title));
  const show = () => {
    part.append(...fill());
    for (const block of part.querySelectorAll("pre:has(mark)")) {
      const offset = block.querySelector("mark").offsetTop - block.offsetTop;
      block.scrollTop = offset - block.clientHeight / 3;
    }
  };
  part.addEventListener("toggle", show, { once: true });
  return part;
}

function bothSides({ client, behind }) {
  const backend = client._backend;
  const counterpart = behind[backend?.counterpart];
  const firstIn = (part) => backend?.differences.find((difference) => difference.part === part)?.place;
  const sides = element("div", "sides", requestPanel("The client sent", client, firstIn("request")));
  if (counterpart) {
    sides.append(
      requestPanel("The backend received", counterpart, firstIn("request")),
      replyPanel("The backend answered", counterpart, firstIn("reply")),
    );
  }
  sides.append(replyPanel("The client received", client, firstIn("reply")));

  const parts = [sides];
  if (backend) {
    const others = backend.differences.slice(1).map(({ part, place, before, after }) => {
      const text = `${place} in the ${part}: ${before ?? "absent"} → ${after ?? "absent"}`;
      return element("p", "dim", element("code", "", visible(text)));
    });
    parts.unshift(element("p", "", element("b", "", visible(backend.summary))), ...others);
  }
  for (const entry of behind.filter((entry) => entry !== counterpart)) {
    const fill = () => [
      element("div", "sides", requestPanel("The backend received", entry), replyPanel("The backend answered", entry)),
    ];
    parts.push(folded("request", ["The gateway's own ", element("code", "", describe(entry))], fill));
  }
  return parts;
}

const ROLES = { cause: "the cause", "likely-cause": "likely the cause" };

function traffic(page) {
  const parts = [element("h4", "", "Traffic")];
  if (page._omitted) {
    parts.push(element("p", "dim", `… ${page._omitted} requests are left out`));
  }
  for (const request of page.requests) {
    const role = ROLES[request.client._role];
    const title = [element("code", "", describe(request.client)), " ", element("span", "bad", role ?? "")];
    const part = folded(role ? "request cause" : "request", title, () => bothSides(request));
    part.open = Boolean(role) || page.requests.length === 1;
    parts.push(part);
  }
  for (const { service, lines } of page._logs) {
    parts.push(element("h4", "", `The log of ${service}`), element("pre", "", visible(lines.join("\n"))));
  }
  return parts;
}

const filled = new WeakSet();

document.addEventListener(
  "toggle",
  ({ target }) => {
    if (!target.matches(".row") || filled.has(target)) {
      return;
    }
    filled.add(target);
    const page = pageOf(target.id);
    if (page) {
      // The traffic says the same in its place.
      target.querySelectorAll(".gateway").forEach((sentence) => sentence.remove());
      target.lastElementChild.append(...traffic(page));
    }
  },
  true,
);

// Taken before any row has its traffic, so that opening one does not change what is found.
const items = [...rows, ...document.querySelectorAll(".matrix tbody tr")];
const texts = items.map((item) => item.textContent.toLowerCase());

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  items.forEach((item, index) => {
    item.hidden = !words.every((word) => texts[index].includes(word));
  });
  for (const group of document.querySelectorAll("main section, .batch, .matrix")) {
    group.hidden = !group.querySelector(".row:not([hidden]), tbody tr:not([hidden])");
  }
  const count = rows.filter((row) => !row.hidden).length;
  document.querySelector("search output").value = words.length ? `${count} of ${rows.length}` : "";
}

function moveBy(steps) {
  const shown = rows.filter((row) => !row.hidden);
  const position = shown.indexOf(document.activeElement.closest(".row"));
  shown[Math.max(position + steps, 0)]?.firstElementChild.focus();
}

function openLinkedRow() {
  const row = document.getElementById(location.hash.slice(1));
  if (row?.matches(".row")) {
    row.hidden = false;
    row.closest(".batch").hidden = false;
    row.closest("section").hidden = false;
    row.open = true;
    row.firstElementChild.focus();
  }
}

const KEYS = { "/": () => filter.focus(), j: () => moveBy(1), k: () => moveBy(-1) };
const KEYS_IN_FILTER = { Enter: () => moveBy(1) };

document.addEventListener("keydown", (event) => {
  const action = (event.target === filter ? KEYS_IN_FILTER : KEYS)[event.key];
  if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    action();
  }
});
filter.addEventListener("input", applyFilter);
addEventListener("hashchange", openLinkedRow);
filter.parentElement.hidden = false;
openLinkedRow();
