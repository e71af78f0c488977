// Sending forms to the API. A form hears `sending`, whose `detail` is the body, and then `sent` if it was taken.
import { $, $$, element } from "./dom.js";
import { STILL_RUNNING, refresh } from "./live.js";
import { notify, notifyOnNextPage, toast } from "./messages.js";

function bodyOf(form, button) {
  const body = Object.fromEntries([...new FormData(form, button)].filter(([, value]) => value !== ""));
  for (const { name, value } of $$("[data-lines]", form)) body[name] = value.split("\n").filter((line) => line.trim());
  form.dispatchEvent(new CustomEvent("sending", { detail: body, bubbles: true }));
  return body;
}

async function send(form, button) {
  const response = await fetch(button?.getAttribute("formaction") ?? form.action, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${localStorage.token}` },
    body: JSON.stringify(bodyOf(form, button)),
  }).catch(() => null);
  if (!response) return { answer: { error: `The dashboard did not answer. ${STILL_RUNNING}` }, notices: [] };
  const answer = await response.json().catch(() => ({ error: `The dashboard failed: ${response.status}.` }));
  return { ok: response.ok, answer, notices: JSON.parse(response.headers.get("Argus-Notices") ?? "[]") };
}

// In a form that stays where it is, the complaint stays too. Any other may be gone with the next update.
function complain(form, { error, field }) {
  const input = field && $$(`[name="${field}"]`, form).findLast((each, at) => each.value || !at);
  if (!input && !form.closest("dialog, #start")) return toast(error, "bad");
  const complaint = element("p", { className: "error", role: "alert" }, error);
  complaint.dataset.local = "";
  $(":scope > :is(.buttons, .options)", form).before(complaint);
  input?.setAttribute("aria-invalid", "true");
  input?.focus();
}

addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  $(".error", form)?.remove();
  $("[aria-invalid]", form)?.removeAttribute("aria-invalid");
  const { ok, answer, notices } = await send(form, button);
  if (ok) {
    form.dispatchEvent(new Event("sent", { bubbles: true }));
    if (form.dataset.then) {
      notifyOnNextPage(notices);
      return location.assign(form.dataset.then.replace("{id}", answer.id));
    }
    form.closest("dialog")?.hidePopover();
    form.reset();
    toast(answer.message ?? button?.dataset.done ?? form.dataset.done, "good");
  } else {
    complain(form, answer);
  }
  notify(notices);
  await refresh().finally(() => (form.ariaBusy = null));
});

addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  if (button.form?.method === "post" && event.detail > 1) event.preventDefault();
  if ("copy" in button.dataset) {
    navigator.clipboard.writeText(button.previousElementSibling.textContent).then(() => toast("Copied.", "good"));
  }
});

addEventListener("change", ({ target }) => "submit" in target.dataset && target.form.requestSubmit());
