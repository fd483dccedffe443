// Runs in a notebook's output, and puts the stream's page there. ../notebook.py calls it.

// The notebook's own server reaches the kernel's loopback if it has jupyter-server-proxy, wherever the browser is.
async function throughJupyter(port, token) {
  const config = document.getElementById("jupyter-config-data");
  const base = config ? JSON.parse(config.textContent).baseUrl : document.body.dataset.baseUrl;
  if (!base) return null;
  const address = `${base.replace(/\/?$/, "/")}proxy/${port}/${token}/`;
  const response = await fetch(`${address}stream.css`, { redirect: "error" });
  return response.ok ? address : null;
}

async function embed({ id, address, port, token, title, width, height }) {
  const src = (await throughJupyter(port, token).catch(() => null)) ?? address;
  const frame = Object.assign(document.createElement("iframe"), { src, title, allow: "gamepad; fullscreen" });
  // It takes no room until it has connected, since the browser may have no way to that address.
  frame.style.cssText = `display: block; border: 0; width: ${width}px; max-width: 100%; height: 0`;
  addEventListener("message", function reveal({ source, data }) {
    if (source !== frame.contentWindow || data !== "cubelet: connected") return;
    Object.assign(frame.style, { height: "auto", aspectRatio: `${width} / ${height}` });
    removeEventListener("message", reveal);
  });
  document.getElementById(id)?.replaceChildren(frame);
}
