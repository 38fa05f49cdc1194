// Keeps the part of a page that is marked data-live up to date. Without this script, the whole page reloads instead.
function schedule() {
  const part = document.querySelector("[data-live]");
  if (part) setTimeout(() => refresh(part).catch(() => {}).finally(schedule), 1000 * part.dataset.live);
}

async function refresh(part) {
  if (document.hidden) return;
  const response = await fetch(location.href);
  if (!response.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("[data-live]");
  if (!fresh || fresh.outerHTML === shown) return;
  shown = fresh.outerHTML;
  const focusable = "a, button, input, summary, [tabindex]";
  const place = [...part.querySelectorAll(focusable)].indexOf(document.activeElement);
  part.replaceWith(fresh);
  fresh.querySelectorAll(focusable)[place]?.focus({ preventScroll: true });
}

let shown = document.querySelector("[data-live]")?.outerHTML;
schedule();
