// Not a module, so that it runs before the first paint.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";

document.addEventListener("click", (event) => {
  if (event.target.id !== "theme") return;
  const root = document.documentElement;
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (root.dataset.theme || usual) === "dark" ? "light" : "dark";
  root.dataset.theme = wanted === usual ? "" : wanted;
  localStorage.setItem("theme", root.dataset.theme);
  document.dispatchEvent(new Event("theme"));
});
