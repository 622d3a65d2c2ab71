// Forms are sent as JSON, with a visible wait. If the server says no, all that was typed stays.
import { ask, waiting } from "./server.js";

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if ((submitter?.getAttribute("formmethod") ?? form.getAttribute("method")) !== "post") return;
  event.preventDefault();
  const filled = [...new FormData(form)].filter(([name, value]) => value || form.elements[name].type !== "number");
  const buttons = [...form.querySelectorAll("button:enabled")];
  const outcome = form.querySelector(".outcome");
  for (const button of buttons) button.disabled = true;
  outcome.replaceChildren(waiting(submitter?.dataset.wait ?? form.dataset.wait));
  const action = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const { data, nodes = [] } = await ask(action, Object.fromEntries(filled));
  if (data) {
    form.dispatchEvent(new Event("sent"));
    return location.assign(data.location);
  }
  outcome.replaceChildren(...nodes);
  outcome.scrollIntoView({ block: "nearest" });
  for (const button of buttons) button.disabled = false;
  submitter?.focus();
});

// Going back must not show a form that still waits.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
