// Keeps each part of a page that is marked data-live up to date. Without this script, the whole page reloads instead.
// Only what changed is patched, so that the reader keeps their selection, scroll, focus and typing.
const TIMEOUT_SECONDS = 10;
let heard = new Date();

// A link names the run that it is about, so its query doesn't say which link it is.
const target = (link) => link?.getAttribute("href")?.split("?")[0];

// Nodes of different identity are never patched into each other. Rows change places, so a row is known by its heading.
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const heading = node.matches("tr, details") ? node.querySelector("th[scope=row], summary") : null;
  const names = [target(node), ...["id", "name", "action"].map((name) => node.getAttribute(name))];
  return [node.nodeName, ...names, target(heading?.querySelector("a")) || heading?.textContent].join();
}

// For each fresh child, the shown one that it stands for, if any. The closest likeness is tried first.
function counterparts(shown, fresh) {
  const found = new Map(), free = new Set(shown.childNodes);
  for (const detail of [(node) => node.textContent, (node) => node.getAttribute?.("class"), () => ""]) {
    const likeness = (node) => `${identity(node)} ${detail(node)}`, waiting = new Map();
    for (const node of free) {
      const key = likeness(node);
      (waiting.get(key) ?? waiting.set(key, []).get(key)).push(node);
    }
    for (const node of fresh.childNodes) {
      const match = !found.has(node) && waiting.get(likeness(node))?.shift();
      if (free.delete(match)) found.set(node, match);
    }
  }
  return [found, free];
}

function patchAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue; // the reader opens and closes details
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
}

// Only the middle that differs, so that a selection in the rest stays.
function patchText(node, text) {
  const old = node.data, most = Math.min(old.length, text.length);
  let start = 0, end = 0;
  while (start < most && old[start] === text[start]) start++;
  while (start + end < most && old.at(-1 - end) === text.at(-1 - end)) end++;
  node.replaceData(start, old.length - start - end, text.slice(start, text.length - end));
}

// Changes of text are left in `texts`, for later.
function patch(shown, fresh, texts) {
  if (shown.isEqualNode(fresh)) return;
  if (!(shown instanceof Element)) return void texts.push([shown, fresh.data]);
  if (shown.matches("input[name=once]")) return; // a form that is sent twice must be known as the same
  patchAttributes(shown, fresh);
  const [found, gone] = counterparts(shown, fresh);
  gone.forEach((node) => node.remove());
  let next = shown.firstChild;
  for (const child of [...fresh.childNodes]) {
    const node = found.get(child) ?? child;
    // Blank text gives way, and comes back in its turn, so that no element moves for its sake.
    while (node !== child && next !== node && next instanceof Text && !next.data.trim()) {
      const blank = next;
      next = next.nextSibling;
      blank.remove();
    }
    if (node === next) next = next.nextSibling;
    else shown.insertBefore(node, next);
    if (node !== child) patch(node, child, texts);
  }
}

// A node that moves loses its scroll, focus and selection. This returns a function that gives them back.
function readersPlace() {
  const selection = getSelection(), focused = document.activeElement;
  const ends = () => [selection.anchorNode, selection.anchorOffset, selection.focusNode, selection.focusOffset];
  const selected = !selection.isCollapsed && ends();
  const scrolled = [...document.querySelectorAll(".scroll, pre")].map((each) => [each, each.scrollLeft, each.scrollTop]);
  const exists = (node, offset) => node.isConnected && offset <= (node.length ?? node.childNodes.length);
  return () => {
    for (const [each, left, top] of scrolled) {
      if (each.scrollLeft !== left || each.scrollTop !== top) each.scrollTo(left, top);
    }
    if (focused !== document.activeElement) focused?.focus({ preventScroll: true });
    const lost = selected && ends().some((end, index) => end !== selected[index]);
    if (lost && exists(...selected) && exists(...selected.slice(2))) selection.setBaseAndExtent(...selected);
  };
}

function update(page) {
  const restore = readersPlace(), texts = [];
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) patch(part, fresh, texts);
  }
  restore();
  texts.forEach(([node, text]) => patchText(node, text)); // last, since the browser then moves the selection along
}

function warn(words) {
  const note = document.getElementById("lost");
  note.hidden = !words;
  note.textContent = words && `${words} This page is as of ${heard.toLocaleTimeString()}.`;
}

async function fetchAgain() {
  const address = new URL(location.href), request = new AbortController();
  address.searchParams.delete("done");
  const timer = setTimeout(() => request.abort(), 1000 * TIMEOUT_SECONDS);
  try {
    const response = await fetch(address, { signal: request.signal });
    return [response, await response.text()];
  } finally {
    clearTimeout(timer);
  }
}

async function refresh() {
  if (document.hidden) return;
  const [response, text] = await fetchAgain();
  if (response.redirected) return warn("You are signed out. Reload the page to sign in.");
  if (response.status === 404) return warn("The server no longer has this page.");
  if (!response.ok) throw new Error(response.statusText);
  heard = new Date();
  warn("");
  update(new DOMParser().parseFromString(text, "text/html"));
}

function schedule() {
  const seconds = [...document.querySelectorAll("[data-live]")].map((part) => Number(part.dataset.live));
  const again = () => refresh().catch(() => warn("The server can't be reached. Trying again.")).finally(schedule);
  if (seconds.length) setTimeout(again, 1000 * Math.min(...seconds));
}

schedule();
