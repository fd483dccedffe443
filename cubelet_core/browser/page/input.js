// Keys, pointer, touch and gamepads, under the names of cubelet_core/display/controls.py.
// cubelet_core/display/page_events.py reads what `take` gives.

import { TouchPad } from "./touch_pad.js";

const MOUSE_BUTTONS = ["mouse_left", "mouse_middle", "mouse_right"];
// In the order of the standard gamepad, in which the triggers are buttons with a value.
const PAD_BUTTONS = [
  ...["pad_a", "pad_b", "pad_x", "pad_y", "pad_lb", "pad_rb", "pad_lt", "pad_rt", "pad_back", "pad_start"],
  ...["pad_left_stick", "pad_right_stick", "pad_up", "pad_down", "pad_left", "pad_right", "pad_guide"],
];
const PAD_STICKS = ["pad_left_x", "pad_left_y", "pad_right_x", "pad_right_y"];
const PAD_AXES = new Set([...PAD_STICKS, "pad_lt", "pad_rt"]);
// Character keys go by their place, which is `code`. Any other goes by `key`, and so follows a remapping.
const CHARACTERS = {
  ...{ Minus: "-", Equal: "=", BracketLeft: "[", BracketRight: "]", Backslash: "\\", Semicolon: ";" },
  ...{ Quote: "'", Backquote: "`", Comma: ",", Period: ".", Slash: "/", Space: "space" },
  ...{ NumpadDecimal: ".", NumpadDivide: "/", NumpadMultiply: "*", NumpadSubtract: "-", NumpadAdd: "+" },
};
const RENAMED = { Control: "ctrl", Meta: "left_meta", AltGraph: "alt_gr", NumLock: "numlock", ContextMenu: "menu" };
const BROWSERS_KEYS = new Set(["f5", "f11", "f12"]);
const WHEEL_NOTCH = [100, 3, 1]; // in pixels, lines and pages
const PINCH_NOTCH = 0.12; // the logarithm of the fingers' spread

function keyName({ code, key }) {
  if (key === "?") return key;
  const character = CHARACTERS[code] ?? /^(?:Key|Digit|Numpad)(\w)$/.exec(code)?.[1];
  const name = character ?? RENAMED[key] ?? key.replace(/^Arrow/, "").replace(/([a-z])([A-Z])/g, "$1_$2");
  return name.toLowerCase().slice(0, 32);
}

const clamped = (value, limit) => Math.max(-limit, Math.min(value || 0, limit));

export class Input {
  #stage;
  #frame;
  #events = [];
  #held = new Map(); // the name that each key or button was pressed under
  #padLevels = new Map();
  #touches = new Map(); // where each finger is
  #last = null;
  #wantsCapture = false;
  #touchPad;

  // `stage` takes the input, and places are fractions of the element `frame`.
  // With `touchPad`, the first touch brings up sticks and buttons.
  constructor(stage, frame, { touchPad = false } = {}) {
    this.#stage = stage;
    this.#frame = frame;
    this.#touchPad = new TouchPad(stage, touchPad);
    stage.tabIndex = 0;
    const listen = (target, handlers) => {
      for (const [type, handler] of Object.entries(handlers)) target.addEventListener(type, handler, { passive: false });
    };
    listen(stage, {
      keydown: (event) => this.#keyDown(event),
      keyup: (event) => this.#keyUp(event),
      blur: () => this.#releaseAll(),
      mousedown: (event) => this.#mouseDown(event),
      contextmenu: (event) => event.preventDefault(),
      wheel: (event) => this.#wheel(event),
      touchstart: (event) => this.#touch(event),
      touchmove: (event) => this.#touch(event),
      touchend: (event) => this.#touch(event),
      touchcancel: (event) => this.#touch(event),
    });
    // A drag goes on outside the stage.
    listen(window, {
      mousemove: (event) => this.#mouseMove(event),
      mouseup: (event) => this.#release(MOUSE_BUTTONS[event.button]),
    });
    listen(document, { pointerlockchange: () => this.#lockChanged() });
  }

  // The events since the last call, as JSON.
  take() {
    this.#pollPads();
    return JSON.stringify(this.#events.splice(0));
  }

  // A browser gives the pointer only for a click, so this may take effect with the next.
  capturePointer(captured) {
    this.#wantsCapture = captured;
    if (captured && navigator.userActivation?.isActive) this.#lock();
    else if (this.#isLocked) document.exitPointerLock();
  }

  get #isLocked() {
    return document.pointerLockElement === this.#stage;
  }

  #lock() {
    this.#stage.requestPointerLock?.()?.catch(() => {});
  }

  // The browser keeps to itself the Escape that frees the pointer, and a game would open its menu for it.
  #lockChanged() {
    if (this.#isLocked || !this.#wantsCapture) return;
    this.#press("Escape", "escape");
    this.#release("Escape");
  }

  #press(source, name) {
    if (!name || this.#held.has(source)) return;
    this.#held.set(source, name);
    this.#events.push(["button", name, true]);
  }

  #release(source) {
    const name = this.#held.get(source);
    if (this.#held.delete(source) && ![...this.#held.values()].includes(name)) this.#events.push(["button", name, false]);
  }

  #releaseAll() {
    for (const source of [...this.#held.keys()]) this.#release(source);
  }

  #keyDown(event) {
    const name = keyName(event);
    if (!(event.ctrlKey || event.metaKey || BROWSERS_KEYS.has(name))) event.preventDefault();
    if (name !== "f11") this.#press(event.code, name); // the browser fills the screen by itself
  }

  #keyUp(event) {
    if (event.key === "Meta") this.#releaseAll(); // macOS sends no keyup for what was let go meanwhile
    this.#release(event.code);
  }

  #mouseDown(event) {
    if (event.button === 1) event.preventDefault(); // or it would scroll
    if (this.#wantsCapture && !this.#isLocked) this.#lock();
    this.#mouseMove(event);
    this.#press(MOUSE_BUTTONS[event.button], MOUSE_BUTTONS[event.button]);
  }

  #mouseMove(event) {
    if (this.#isLocked) {
      const { width, height } = this.#frame.getBoundingClientRect();
      this.#moved(0.5, 0.5, event.movementX / width, event.movementY / height);
      this.#last = null;
    } else if (this.#held.size || this.#stage.contains(event.target)) {
      this.#pointAt(event);
    }
  }

  #pointAt({ clientX, clientY }) {
    const { left, top, width, height } = this.#frame.getBoundingClientRect();
    const [x, y] = [(clientX - left) / width, (clientY - top) / height];
    const [lastX, lastY] = this.#last ?? [x, y];
    this.#last = [x, y];
    this.#moved(x, y, x - lastX, y - lastY);
  }

  // Moves in a row become one, so that a fast mouse costs no more than a slow one.
  #moved(x, y, dx, dy) {
    const [, , , dxBefore, dyBefore] = this.#events.at(-1)?.[0] === "pointer" ? this.#events.pop() : Array(5).fill(0);
    this.#events.push(["pointer", ...[x, y, dxBefore + dx, dyBefore + dy].map((value) => clamped(value, 1000))]);
  }

  #wheel(event) {
    if (event.ctrlKey) return; // the browser's zoom
    event.preventDefault();
    this.#events.push(["scroll", clamped(-event.deltaY / WHEEL_NOTCH[event.deltaMode], 1000)]);
  }

  // One finger is the mouse with its left button down, and two pinch as the wheel turns.
  #touch(event) {
    if (event.cancelable) event.preventDefault(); // or the browser would add mouse events
    this.#stage.focus();
    const before = this.#touches;
    const fingers = [...event.touches].filter((touch) => this.#stage.contains(touch.target));
    this.#touches = new Map(fingers.map((touch) => [touch.identifier, touch]));
    const areSame = fingers.length === before.size && fingers.every((touch) => before.has(touch.identifier));
    if (fingers.length === 1) {
      if (!areSame) this.#last = null;
      this.#pointAt(fingers[0]);
      if (!before.size) this.#press("touch", "mouse_left");
      return;
    }
    this.#release("touch");
    if (fingers.length === 2 && areSame) {
      const spread = ([a, b]) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
      this.#events.push(["scroll", clamped(Math.log(spread(fingers) / spread(before.values())) / PINCH_NOTCH, 10)]);
    }
  }

  // Every pad works the same controls, and the one that is pushed furthest counts.
  #pollPads() {
    const levels = this.#touchPad.take();
    const offer = (name, level) => {
      if (name && Math.abs(level) > Math.abs(levels.get(name) ?? 0)) levels.set(name, level);
    };
    for (const pad of gamepads()) {
      pad.buttons.forEach(({ value, pressed }, i) => offer(PAD_BUTTONS[i], PAD_AXES.has(PAD_BUTTONS[i]) ? value : +pressed));
      pad.axes.forEach((value, i) => offer(PAD_STICKS[i], i % 2 ? -value : value));
    }
    for (const name of new Set([...levels.keys(), ...this.#padLevels.keys()])) {
      const level = levels.get(name) ?? 0;
      if (level === (this.#padLevels.get(name) ?? 0)) continue;
      this.#events.push(PAD_AXES.has(name) ? ["axis", name, clamped(level, 1)] : ["button", name, level > 0]);
    }
    this.#padLevels = levels;
  }
}

function gamepads() {
  try {
    return navigator.getGamepads().filter(Boolean);
  } catch {
    return []; // a page that embeds this one may forbid them
  }
}
