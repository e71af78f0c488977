// Comments on the lines of a review. They are kept in the browser as they are typed, until they are sent.
import { $, $$, element } from "./dom.js";

const key = () => `comments-${$("#review")?.dataset.comments}`;
const stored = () => JSON.parse(localStorage[key()] ?? "[]");
const same = (one, other) => one.path === other.path && one.side === other.side && one.line === other.line;

function placeOf(button) {
  const path = decodeURIComponent(button.closest("[data-path]").dataset.path);
  return { path, side: button.dataset.side, line: Number(button.dataset.line) };
}

function keep(place, text) {
  const comments = [...stored().filter((each) => !same(each, place)), ...(text.trim() ? [{ ...place, text }] : [])];
  localStorage[key()] = JSON.stringify(comments.sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line));
  summarise();
}

function summarise() {
  const comments = stored();
  $("#tray").hidden = !comments.length;
  $("#tray span").textContent = `${comments.length} comment${comments.length === 1 ? "" : "s"}`;
  const item = ({ path, line, text }) => element("li", {}, element("code", {}, `${path}:${line}`), text);
  $("#comment-list").replaceChildren(...comments.map(item));
}

const boxes = new WeakMap();

function boxFor(button) {
  if (boxes.get(button)?.isConnected) return boxes.get(button);
  const row = $("#comment-row").content.firstElementChild.cloneNode(true);
  const [box, place] = [$("textarea", row), placeOf(button)];
  box.ariaLabel = `Your comment on ${place.path}, line ${place.line}`;
  box.oninput = () => keep(place, box.value);
  $("button", row).onclick = () => {
    keep(place, "");
    row.remove();
    button.focus();
  };
  button.closest("tr").after(row);
  boxes.set(button, box);
  return box;
}

addEventListener("click", ({ target }) => target.dataset.line && boxFor(target).focus());
addEventListener("sending", ({ target, detail }) => target.closest("#follow-up") && (detail.comments = stored()));
addEventListener("sent", ({ target }) => target.closest("#follow-up") && delete localStorage[key()]);

if ($("[data-comments]")) {
  const comments = stored();
  for (const button of comments.length ? $$("[data-line]") : []) {
    const comment = comments.find((each) => same(each, placeOf(button)));
    if (comment) boxFor(button).value = comment.text;
  }
  summarise();
}
