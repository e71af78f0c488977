// What the page says back. A toast fades, and a notice stays until it is dismissed.
import { $, element } from "./dom.js";
import { guardingForms } from "./live.js";

let fading;

export function toast(text, tone) {
  const box = $("#toast");
  box.hidePopover();
  box.className = `toast ${tone}`;
  box.textContent = text;
  box.showPopover();
  clearTimeout(fading);
  fading = setTimeout(() => box.hidePopover(), tone === "bad" ? 15000 : 4000);
}

export function notify(notices) {
  if (!notices.length) return;
  const onclick = () => guardingForms(() => $("#notices").replaceChildren());
  const texts = element("div", { className: "grow" }, ...notices.map((text) => element("p", {}, text)));
  const dismiss = element("button", { className: "small", onclick }, "Dismiss");
  guardingForms(() => $("#notices").replaceChildren(element("div", { className: "callout warn row" }, texts, dismiss)));
}

export function notifyOnNextPage(notices) {
  sessionStorage.notices = JSON.stringify(notices);
}

notify(JSON.parse(sessionStorage.notices ?? "[]"));
delete sessionStorage.notices;
