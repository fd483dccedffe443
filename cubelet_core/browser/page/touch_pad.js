// A gamepad on the screen, for fingers. It appears with the first touch, beside a switch that hides it.

// Each with its distances from the window's edges, in CSS pixels.
const STICKS = { pad_left: { left: 20, bottom: 36 }, pad_right: { right: 20, bottom: 36 } };
const BUTTONS = {
  pad_a: ["A", { right: 54, bottom: 156 }],
  pad_b: ["B", { right: 14, bottom: 190 }],
  pad_x: ["X", { right: 94, bottom: 190 }],
  pad_y: ["Y", { right: 54, bottom: 224 }],
  pad_lt: ["LT", { left: 54, bottom: 156 }],
  pad_rt: ["RT", { left: 54, bottom: 208 }],
  pad_start: ["☰", { left: "calc(50% + 4px)", top: 8 }],
};

function element(parent, className, text = "", edges = {}) {
  const made = Object.assign(document.createElement("div"), { className, textContent: text });
  for (const [edge, length] of Object.entries(edges)) made.style[edge] = length > 0 ? `${length}px` : length;
  return parent.appendChild(made);
}

// Calls `moved(event)` while a finger that began on the element is down, and then `moved(null)`.
function follow(target, moved) {
  target.addEventListener("pointerdown", (event) => {
    event.preventDefault(); // the stage keeps the focus
    target.setPointerCapture(event.pointerId);
    moved(event);
  });
  target.addEventListener("pointermove", (event) => target.hasPointerCapture(event.pointerId) && moved(event));
  for (const type of ["pointerup", "pointercancel"]) target.addEventListener(type, () => moved(null));
}

export class TouchPad {
  #levels = new Map();
  #tapped = new Set(); // since `take`, so that a tap between two frames is not lost

  constructor(stage, isShown) {
    stage.addEventListener("touchstart", () => this.#build(stage.parentElement, isShown), { once: true, passive: true });
  }

  // The level of each control that is in use.
  take() {
    const levels = new Map([...this.#levels, ...[...this.#tapped].map((name) => [name, 1])]);
    this.#tapped.clear();
    return levels;
  }

  #build(parent, isShown) {
    const pad = element(parent, "pad");
    pad.hidden = !isShown;
    follow(element(parent, "pad-switch", "✥"), (event) => (pad.hidden ^= event?.type === "pointerdown"));
    for (const [name, edges] of Object.entries(STICKS)) this.#addStick(pad, name, edges);
    for (const [name, [label, edges]] of Object.entries(BUTTONS)) {
      const button = element(pad, name, label, edges);
      follow(button, (event) => {
        button.classList.toggle("held", Boolean(event));
        this.#levels.set(name, event ? 1 : 0);
        if (event) this.#tapped.add(name);
      });
    }
  }

  #addStick(pad, name, edges) {
    const stick = element(pad, `stick ${name}`, "", edges);
    const knob = element(stick, "knob");
    follow(stick, (event) => {
      const { left, top, width } = stick.getBoundingClientRect();
      const radius = width / 2;
      const [x, y] = event ? [event.clientX - left - radius, event.clientY - top - radius] : [0, 0];
      const reach = Math.max(Math.hypot(x, y), radius);
      this.#levels.set(`${name}_x`, x / reach).set(`${name}_y`, -y / reach);
      knob.style.translate = `${(x / reach) * 80}% ${(y / reach) * 80}%`;
    });
  }
}
