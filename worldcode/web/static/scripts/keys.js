// A key presses the control that has it as data-key; j and k move among those that have data-listed.

export function isShortcut(event) {
  const isTyping = event.target.matches("textarea, select, input:not([type=range], [type=checkbox])");
  return !(isTyping || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"));
}

document.addEventListener("keydown", (event) => {
  if (!isShortcut(event)) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  const listed = [...document.querySelectorAll("[data-listed]")];
  const move = { j: 1, k: -1 }[event.key];
  if (move) listed[Math.max(0, listed.indexOf(document.activeElement) + move)]?.focus();
  if (!control?.checkVisibility()) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});
