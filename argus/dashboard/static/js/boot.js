// This runs before the first paint, so that the theme does not flash and the token leaves the address bar at once.
"use strict";

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
if (location.hash.startsWith("#token=")) {
  localStorage.token = location.hash.slice("#token=".length);
  history.replaceState(null, "", location.pathname + location.search);
}

addEventListener("click", ({ target }) => {
  if (!target.closest("#theme")) return;
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = dataset.theme = dark ? "light" : "dark";
});

// A page that comes back from the browser's cache still has its forms as they were left.
addEventListener("pageshow", (event) => event.persisted && location.reload());
