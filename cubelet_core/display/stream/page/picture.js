// The frame, and the interface on a canvas of its own over it. Both are as large as fits in the stage.

const bitmap = (bytes) => createImageBitmap(new Blob([bytes]));

export class Picture {
  #stage;
  #interface = document.createElement("canvas");
  #sprites = new Map();
  #placed = [];
  frame = Object.assign(document.createElement("canvas"), { className: "frame" });

  constructor(stage) {
    this.#stage = stage;
    stage.append(this.frame, this.#interface);
  }

  // All is decoded before anything is drawn, so that a frame and its interface appear together.
  async update({ image, canvas, sprites = [], placed }) {
    const [frame, ...added] = await Promise.all([image && bitmap(image), ...sprites.map(([, png]) => bitmap(png))]);
    if (frame) this.#showFrame(frame);
    sprites.forEach(([number], index) => this.#sprites.set(number, added[index]));
    if (canvas) [this.#interface.width, this.#interface.height] = canvas;
    if (placed) this.#place(placed);
    if (canvas || placed) this.#paintSprites();
  }

  // On whole pixels of the screen, or the interface's text would blur.
  fit() {
    const { width, height } = this.frame;
    const room = this.room();
    const scale = Math.min(room[0] / width, room[1] / height);
    const size = [width, height].map((side) => Math.max(Math.round(side * scale), 1));
    const [left, top] = size.map((side, axis) => Math.floor((room[axis] - side) / 2));
    const css = (pixels) => `${pixels / devicePixelRatio}px`;
    const style = { width: css(size[0]), height: css(size[1]), left: css(left), top: css(top), margin: 0 };
    for (const canvas of [this.frame, this.#interface]) Object.assign(canvas.style, style);
    this.frame.style.imageRendering = scale < 1 ? "auto" : "";
  }

  // The stage's width and height in the screen's pixels.
  room() {
    return [this.#stage.clientWidth, this.#stage.clientHeight].map((side) => Math.floor(side * devicePixelRatio));
  }

  #showFrame(frame) {
    if (this.frame.width !== frame.width || this.frame.height !== frame.height) {
      Object.assign(this.frame, { width: frame.width, height: frame.height });
      this.fit();
    }
    this.frame.getContext("2d", { alpha: false }).drawImage(frame, 0, 0);
    frame.close();
  }

  #place(placed) {
    const kept = new Set(placed.map(([number]) => number));
    for (const [number, sprite] of this.#sprites) {
      if (kept.has(number)) continue;
      sprite.close();
      this.#sprites.delete(number);
    }
    this.#placed = placed;
  }

  #paintSprites() {
    const context = this.#interface.getContext("2d");
    context.clearRect(0, 0, context.canvas.width, context.canvas.height);
    for (const [number, left, top] of this.#placed) context.drawImage(this.#sprites.get(number), left, top);
  }
}
