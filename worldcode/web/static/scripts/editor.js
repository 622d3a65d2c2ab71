// Line numbers and indentation for the source's field. Tab is left alone, so that the keyboard can leave it.
const text = document.getElementById("text");
const gutter = document.getElementById("gutter");
let isSent = false;

function numberLines() {
  gutter.textContent = text.value.split("\n").map((_, index) => index + 1).join("\n");
  gutter.scrollTop = text.scrollTop;
}

text.addEventListener("input", numberLines);
text.addEventListener("scroll", () => (gutter.scrollTop = text.scrollTop));
text.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) return text.form.querySelector("button").click();
  const line = text.value.slice(0, text.selectionStart).split("\n").at(-1);
  const indent = line.match(/^ */)[0] + (line.trimEnd().endsWith(":") ? "    " : "");
  document.execCommand("insertText", false, `\n${indent}`); // the only way to insert that undo knows of
});

text.form.addEventListener("sent", () => (isSent = true));
addEventListener("beforeunload", (event) => {
  if (!isSent && text.value !== text.defaultValue) event.preventDefault();
});
numberLines();
