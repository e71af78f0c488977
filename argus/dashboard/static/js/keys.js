// Getting about by keyboard.
import { $, $$ } from "./dom.js";

let lastKey = "";

function step(stops, from, by) {
  stops[Math.max(0, stops.indexOf(from) + by)]?.focus();
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.closest("input, textarea, select")) return;
  if (lastKey === "g") $(`[data-key="${CSS.escape(key)}"]`)?.click();
  else if (key === "j" || key === "k") step($$("[data-stop]"), target.closest("[data-stop]"), key === "j" ? 1 : -1);
  else if ((key === "ArrowDown" || key === "ArrowUp") && target.dataset.line) {
    event.preventDefault();
    step($$("[data-line]"), target, key === "ArrowDown" ? 1 : -1);
  } else if (key === "/" && $("[type=search]")) {
    event.preventDefault();
    $("[type=search]").focus();
  }
  lastKey = key;
});
