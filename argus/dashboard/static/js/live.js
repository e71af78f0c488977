// Keeping a page up to date, without moving what its reader is looking at or about to press.
import { $, $$, morph } from "./dom.js";

const POLL_MS = 2000;
const SETTLE_MS = 600;
export const STILL_RUNNING = "Is `argus ui` still running?";

const address = new URL(location.href);
if ($("#main").dataset.live) address.searchParams.set("page", $("#main").dataset.live);

let shown = "";
let asked = 0;

export async function refresh() {
  const mine = ++asked;
  const response = await fetch(address).catch(() => null);
  const html = response?.ok ? await response.text() : null;
  if (mine !== asked) return;
  $("#offline").hidden = html !== null;
  $("#offline").textContent = `This page is no longer live. ${response ? "Reload it to see why." : STILL_RUNNING}`;
  if (html === null || html === shown) return;
  shown = html;
  const fresh = new DOMParser().parseFromString(html, "text/html");
  document.title = fresh.title;
  guardingForms(() => keepingPlace(() => ["#top", "#main"].forEach((part) => morph($(part), $(part, fresh)))));
}

// Not every browser anchors its scrolling, and none does across a node that is replaced.
function keepingPlace(change) {
  const top = (node) => node.getBoundingClientRect().top;
  const anchor = scrollY && $$("#main [data-stop]").find((node) => top(node) >= 0 && top(node) < innerHeight);
  const before = anchor && top(anchor);
  change();
  if (anchor?.isConnected) scrollBy(0, top(anchor) - before);
}

// When a form appears or moves, a click that was meant for something else must not land on it.
const forms = () => $$("form[method=post]").filter((form) => !form.closest("dialog"));
const timers = new WeakMap();

export function guardingForms(change) {
  const place = (form) => `${form.action} ${Math.round(form.getBoundingClientRect().top)}`;
  const before = new Map(forms().map((form) => [form, place(form)]));
  change();
  forms().filter((form) => before.get(form) !== place(form)).forEach(settle);
}

function settle(form) {
  form.dataset.settling = "";
  clearTimeout(timers.get(form));
  timers.set(form, setTimeout(() => delete form.dataset.settling, SETTLE_MS));
}

// A page that is slow to make, such as a vast diff, is asked for less often.
async function poll() {
  const began = performance.now();
  if (!document.hidden) await refresh().catch(console.error);
  setTimeout(poll, Math.min(Math.max(POLL_MS, 5 * (performance.now() - began)), 10 * POLL_MS));
}

forms().forEach(settle);
if ("live" in $("#main").dataset) {
  setTimeout(poll, POLL_MS);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}
