// The frame and the interface over it: the other half of cubelet_core/display/canvas.py.

export class Screen {
  #stage;
  #onFirstFrame;
  #interface = document.createElement("canvas");
  #sprites = new Map();
  #placed = [];
  #wantsFullscreen = false;
  #room;
  frame = Object.assign(document.createElement("canvas"), { className: "frame" });

  constructor(stage, onFirstFrame) {
    this.#stage = stage;
    this.#onFirstFrame = onFirstFrame;
    stage.append(this.frame, this.#interface);
    const measure = () => (this.#room = [stage.clientWidth, stage.clientHeight]);
    measure();
    new ResizeObserver(measure).observe(stage);
    // A browser fills the screen only for a click or a key, so a wish may have to wait for one.
    for (const type of ["pointerup", "keydown"]) addEventListener(type, () => this.#enterFullscreen());
  }

  open(title) {
    if (!document.title) document.title = title;
    this.#stage.focus();
  }

  setFullscreen(on) {
    this.#wantsFullscreen = on;
    if (on) this.#enterFullscreen();
    else if (document.fullscreenElement) document.exitFullscreen();
  }

  #enterFullscreen() {
    if (!this.#wantsFullscreen || !navigator.userActivation?.isActive) return;
    this.#wantsFullscreen = false;
    document.documentElement.requestFullscreen?.().catch(() => {});
  }

  // Makes room for a frame of this shape. Gives that area's size in the screen's pixels, and their density.
  fit(frameWidth, frameHeight) {
    const scale = Math.min(this.#room[0] / frameWidth, this.#room[1] / frameHeight) * devicePixelRatio;
    const [width, height] = [frameWidth, frameHeight].map((side) => Math.max(Math.round(side * scale), 1));
    const over = this.#interface;
    if (over.width !== width || over.height !== height || !over.style.width) {
      Object.assign(over, { width, height });
      this.#paintSprites();
    }
    const size = { width: `${width / devicePixelRatio}px`, height: `${height / devicePixelRatio}px` };
    for (const canvas of [this.frame, over]) Object.assign(canvas.style, size);
    return JSON.stringify([width, height, devicePixelRatio]);
  }

  showFrame(pixels, width, height) {
    if (this.frame.width !== width || this.frame.height !== height) Object.assign(this.frame, { width, height });
    put(this.frame.getContext("2d", { alpha: false }), pixels);
    this.#onFirstFrame?.();
    this.#onFirstFrame = null;
  }

  addSprite(number, pixels, width, height) {
    if (!width || !height) return;
    const sprite = new OffscreenCanvas(width, height);
    put(sprite.getContext("2d"), pixels);
    this.#sprites.set(number, sprite);
  }

  // `placed` is JSON: the number, left and top of each. The sprites that it does not name are forgotten.
  showSprites(placed) {
    this.#placed = JSON.parse(placed).filter(([number]) => this.#sprites.has(number));
    this.#sprites = new Map(this.#placed.map(([number]) => [number, this.#sprites.get(number)]));
    this.#paintSprites();
  }

  #paintSprites() {
    const context = this.#interface.getContext("2d");
    context.clearRect(0, 0, context.canvas.width, context.canvas.height);
    for (const [number, left, top] of this.#placed) context.drawImage(this.#sprites.get(number), left, top);
  }
}

// `pixels` is a flat NumPy array of RGBA, which is read where it lies in WebAssembly's memory.
function put(context, pixels) {
  const buffer = pixels.getBuffer("u8clamped");
  try {
    context.putImageData(new ImageData(buffer.data, context.canvas.width, context.canvas.height), 0, 0);
  } finally {
    buffer.release();
  }
}
