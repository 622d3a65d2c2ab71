// Menus, and buttons that open the dialog named by data-opens.
import { refresh } from "./regions.js";

for (const menu of document.querySelectorAll(".menu")) {
  const close = () => {
    if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
    menu.open = false;
  };
  menu.addEventListener("toggle", () => {
    if (!menu.open) return;
    menu.querySelectorAll("[data-on-demand]").forEach(refresh);
    menu.querySelector("input")?.focus();
  });
  menu.addEventListener("keydown", (event) => {
    const items = [...menu.querySelectorAll(".choices :is(input, a, button)")];
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) items[items.indexOf(document.activeElement) + move]?.focus();
    else if (event.key === "Escape") close();
    else if (event.key === "Enter" && event.target.matches("input")) items[1]?.click();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
  document.addEventListener("click", ({ target }) => {
    if (!menu.contains(target) || target.closest(".choices button")) close();
  });
}

document.addEventListener("click", ({ target }) => {
  const name = target.closest("[data-opens]")?.dataset.opens;
  if (name) document.getElementById(name).showModal();
});
