// Run, pause and step, and the badge that says whether the branch is moving.
import { change } from "./address.js";
import { beat } from "./pulse.js";
import { refresh } from "./regions.js";
import { ask } from "./server.js";

const [form, play, step, badge] = ["run", "play", "step", "live"].map((id) => document.getElementById(id));
const STILL_AFTER = 3000; // another process's run is known only by the commits that it makes
let status = "idle";
let movedAt = -Infinity;

async function send(path, body = {}) {
  const { nodes = [] } = await ask(path, { branch: document.body.dataset.branch, ...body });
  document.getElementById("run-outcome").replaceChildren(...nodes);
  await beat();
  refresh(document.getElementById("trouble"));
}

function run(ticks) {
  change({ at: null }, { passing: true });
  status = "running";
  send("/history/run", { ticks });
}

const isOurs = (run) => run === "running" || run === "pausing";

document.addEventListener("pulse", ({ detail }) => {
  if (isOurs(status) || isOurs(detail.run)) movedAt = -Infinity;
  else if (detail.changed.includes("head")) movedAt = performance.now();
  status = detail.run;
  const isLive = performance.now() - movedAt < STILL_AFTER;
  const words = isOurs(status) ? status : detail.done ? "done" : isLive ? "live" : "";
  if (badge.textContent !== words) badge.textContent = words;
  badge.hidden = !words;
  badge.toggleAttribute("data-moving", words !== "done");
  if (!form) return;
  play.textContent = isOurs(status) ? "Pause" : "Run";
  play.disabled = detail.done;
  step.disabled = detail.done || isOurs(status);
});

form?.addEventListener("submit", (event) => {
  event.preventDefault();
  if (isOurs(status)) send("/history/pause");
  else run(document.getElementById("ticks").valueAsNumber);
});
step?.addEventListener("click", () => run(1));
