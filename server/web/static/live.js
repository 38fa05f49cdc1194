// Keeps each part of a page that is marked data-live up to date. Without this script, the whole page reloads instead.
const PATIENCE_SECONDS = 10;
const FOCUSABLE = "a, button, input:not([type=hidden]), summary, [tabindex]";
const shown = new Map();
let heard = new Date();

// Every copy of a form has its own `once`, which is no news.
const essence = (part) => part.outerHTML.replace(/name="once" value="\w+"/g, "");

// Rows change places, and a link names the run that it is about, so neither position nor query says which link it is.
const identity = (element) =>
  [element.tagName, element.getAttribute("href")?.split("?")[0], element.form?.getAttribute("action"),
    element.getAttribute("aria-label") ?? (element.href ? "" : element.textContent)].join();

const alike = (part, element) =>
  [...part.querySelectorAll(element.tagName)].filter((each) => identity(each) === identity(element));

function replace(part, fresh) {
  const counterpart = (element) => {
    const found = alike(fresh, element);
    return found[alike(part, element).indexOf(element)] ?? found[0];
  };
  const focused = part.contains(document.activeElement) && document.activeElement.matches(FOCUSABLE);
  const focus = focused && counterpart(document.activeElement);
  for (const summary of part.querySelectorAll("summary")) {
    counterpart(summary)?.parentElement.toggleAttribute("open", summary.parentElement.open);
  }
  const scrolled = [...part.querySelectorAll(".scroll")].map((each) => [each.scrollLeft, each.scrollTop]);
  part.replaceWith(fresh);
  fresh.querySelectorAll(".scroll").forEach((each, index) => each.scrollTo(...(scrolled[index] ?? [0, 0])));
  if (focus) focus.focus({ preventScroll: true });
}

function warn(words) {
  const note = document.getElementById("lost");
  note.hidden = !words;
  note.textContent = words && `${words} This page is as of ${heard.toLocaleTimeString()}.`;
}

async function fetchAgain() {
  const address = new URL(location.href), request = new AbortController();
  address.searchParams.delete("done");
  const timer = setTimeout(() => request.abort(), 1000 * PATIENCE_SECONDS);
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
  const page = new DOMParser().parseFromString(text, "text/html");
  heard = new Date();
  warn("");
  document.querySelectorAll("[data-live]").forEach((part, index) => {
    const fresh = part.id ? page.getElementById(part.id) : page.querySelectorAll("[data-live]")[index];
    if (!fresh || essence(fresh) === shown.get(part.id)) return;
    shown.set(part.id, essence(fresh));
    replace(part, fresh);
  });
}

function schedule() {
  const seconds = [...document.querySelectorAll("[data-live]")].map((part) => Number(part.dataset.live));
  const again = () => refresh().catch(() => warn("The server can't be reached. Trying again.")).finally(schedule);
  if (seconds.length) setTimeout(again, 1000 * Math.min(...seconds));
}

document.querySelectorAll("[data-live]").forEach((part) => shown.set(part.id, essence(part)));
schedule();
