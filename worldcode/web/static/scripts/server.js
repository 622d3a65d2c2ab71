// Asking the server. It alone makes markup, and escapes all text; scripts only ever set textContent.

export function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export function waiting(text) {
  return Object.assign(element("p", "wait", text), { role: "status" });
}

// Gives `data` if the answer is JSON, and else the `nodes` to show.
export async function ask(url, body) {
  const sending = body && { method: "POST", body: JSON.stringify(body) };
  try {
    const response = await fetch(url, { headers: { "x-fragment": "1", "content-type": "application/json" }, ...sending });
    if (response.headers.get("content-type") === "application/json") return { data: await response.json() };
    return { nodes: [...new DOMParser().parseFromString(await response.text(), "text/html").body.children] };
  } catch {
    return { nodes: [element("p", "notice bad failure", "The server did not answer.")] };
  }
}
