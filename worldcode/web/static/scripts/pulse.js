// Asks what has changed in the repository, and tells the page with a "pulse" event.
import { ask } from "./server.js";

const { branch, stamp, asks } = document.body.dataset;
let last = { stamp: Number(stamp), asks, ...JSON.parse(document.querySelector("[data-pulse]")?.dataset.pulse ?? "{}") };
let timer = null;
let latestRequest = 0;

export async function beat() {
  clearTimeout(timer);
  const number = ++latestRequest;
  const { data } = await ask(`/pulse?${new URLSearchParams({ branch })}`);
  if (number !== latestRequest) return;
  document.getElementById("lost").hidden = Boolean(data);
  let changed = [];
  if (data) {
    changed = Object.keys(data).filter((name) => name in last && JSON.stringify(data[name]) !== JSON.stringify(last[name]));
    last = data;
    Object.assign(document.getElementById("pending"), { textContent: data.pending, hidden: !data.pending });
    for (const name of changed) document.querySelector(`[data-shown-on="${name}"]`)?.removeAttribute("hidden");
    document.dispatchEvent(new CustomEvent("pulse", { detail: { ...data, changed } }));
  }
  const isLively = changed.length > 0 || ["running", "pausing"].includes(data?.run);
  if (!document.hidden) timer = setTimeout(beat, isLively ? 400 : 1000);
}

document.addEventListener("visibilitychange", () => document.hidden || beat());
document.addEventListener("DOMContentLoaded", beat);
