// Shows what the server streams, and sends it the input. ../messages.py says what the two tell each other.

import { Input } from "./input.js";
import { decode } from "./msgpack.js";
import { Picture } from "./picture.js";

const VERSION = 1;
const INPUT_MS = 10;
const SILENCE_MS = 30_000; // the server says something every few seconds, and a frame may be slow to arrive
const RETRY_MS = [250, 4000]; // the first wait, and the longest
const [GOING_AWAY, REFUSED] = [1001, 1008]; // close codes after which another try is of no use

const [stage, status] = ["stage", "status"].map((id) => document.getElementById(id));
const picture = new Picture(stage);
const input = new Input(stage, picture.frame, { touchPad: true });
let socket;
let retry = RETRY_MS[0];
let drawing = Promise.resolve(); // updates are decoded off this thread, and must still be drawn in order

function say(text) {
  status.textContent = text;
  status.hidden = !text;
}

function send(message, through = socket) {
  if (through?.readyState === WebSocket.OPEN) through.send(JSON.stringify(message));
}

function sendRoom() {
  picture.fit();
  const room = picture.room().map((side) => Math.min(side, 1 << 15));
  if (room.every(Boolean)) send(["room", ...room, Math.max(0.1, Math.min(devicePixelRatio, 16))]);
}

async function show(update, from) {
  await picture.update(update);
  if ("title" in update) document.title = update.title;
  if ("captures_pointer" in update) input.capturePointer(update.captures_pointer);
  // A hidden page has no animation frames, so it acknowledges nothing and is sent nothing.
  requestAnimationFrame(() => send(["ack"], from));
}

function connect() {
  const address = new URL(`./?stream=${VERSION}`, location.href);
  const own = (socket = Object.assign(new WebSocket(address.href.replace("http", "ws")), { binaryType: "arraybuffer" }));
  let watchdog;

  function lost({ code, reason } = {}) {
    own.onopen = own.onmessage = own.onclose = null;
    own.close();
    clearTimeout(watchdog);
    input.capturePointer(false);
    if (code === GOING_AWAY) return say(`${reason}.`);
    if (code === REFUSED) return say(`The server refused this page: ${reason}.`);
    say(`${reason || "The server cannot be reached"}. Trying again…`);
    setTimeout(connect, retry);
    retry = Math.min(2 * retry, RETRY_MS[1]);
  }

  function expectMore() {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => (document.hidden ? expectMore() : lost()), SILENCE_MS);
  }

  expectMore();
  own.onclose = lost;
  own.onopen = () => {
    sendRoom();
    if (parent !== window) parent.postMessage("cubelet: connected", "*"); // for embed.js
  };
  own.onmessage = ({ data }) => {
    expectMore();
    say("");
    retry = RETRY_MS[0];
    drawing = drawing.then(() => show(decode(data), own)).catch(() => own.onclose?.({ reason: "A frame was damaged" }));
  };
}

// Not in animation frames: a page that is being hidden must still report that its keys were let go.
setInterval(() => {
  const events = input.take();
  if (events !== "[]") send(["input", events]);
}, INPUT_MS);
new ResizeObserver(sendRoom).observe(stage);
addEventListener("resize", sendRoom); // a zoom may change nothing but the density
if (parent === window) stage.focus(); // a notebook keeps its keys until the picture is clicked
connect();
