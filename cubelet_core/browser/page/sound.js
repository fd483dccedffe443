// Voices on Web Audio: the other half of cubelet_core/audio/web_mixer.py.
// A browser stays silent until the first click or key. Voices keep their time meanwhile, and join in then.

import { blobUrl } from "./packs.js";

const GESTURES = ["keydown", "pointerup", "touchend"];
const FILES_KEPT = 128;
const GLIDE = 0.005; // seconds, so that a change of gain does not click
const LATE = 0.1; // seconds; a sound that begins later than this skips what it has missed

const seconds = () => performance.now() / 1000;

export function openMixer(FS, maxVoices) {
  return globalThis.AudioContext && new Mixer(FS, maxVoices);
}

class Mixer {
  #FS;
  #maxVoices;
  #context = new AudioContext();
  #closing = new AbortController();
  #buffers = new Map();
  #voices = new Set();
  #running;

  constructor(FS, maxVoices) {
    this.#FS = FS;
    this.#maxVoices = maxVoices;
    const [context, options] = [this.#context, { signal: this.#closing.signal, capture: true }];
    for (const type of GESTURES) addEventListener(type, () => context.resume(), options);
    // A hidden page gets no frames, so its game stands still.
    document.addEventListener("visibilitychange", () => (document.hidden ? context.suspend() : context.resume()), options);
    this.#running = new Promise((resolve) => {
      (context.onstatechange = () => context.state === "running" && resolve())();
    });
  }

  play(path, start, rate, loop, mono) {
    const [voice, askedAt] = [this.#newVoice(mono), seconds()];
    Promise.all([this.#decoded(path), this.#running]).then(
      ([buffer]) => {
        const missed = seconds() - askedAt;
        const offset = start + (missed > LATE ? missed * rate : 0);
        if (!voice.isPlaying || (!loop && offset >= buffer.duration)) return voice.stop();
        const source = new AudioBufferSourceNode(this.#context, { buffer, loop, playbackRate: rate });
        source.onended = () => voice.stop();
        source.start(0, offset % buffer.duration);
        voice.feed(source, () => source.stop());
      },
      () => fail(voice, path),
    );
    return voice;
  }

  stream(path, loop) {
    const voice = this.#newVoice(false);
    this.#voices.delete(voice); // it is never the one to give way
    const audio = Object.assign(new Audio(blobUrl(this.#FS.readFile(path))), { loop });
    audio.onended = () => voice.stop();
    audio.onerror = () => fail(voice, path);
    voice.feed(this.#context.createMediaElementSource(audio), () => {
      audio.pause();
      URL.revokeObjectURL(audio.src);
    });
    const play = () => voice.isPlaying && audio.play().catch(() => {});
    const options = { signal: AbortSignal.any([this.#closing.signal, voice.ended]) };
    document.addEventListener("visibilitychange", () => (document.hidden ? audio.pause() : play()), options);
    for (const type of GESTURES) addEventListener(type, play, options);
    play();
    return voice;
  }

  close() {
    this.#closing.abort();
    this.#context.close();
  }

  #newVoice(mono) {
    if (this.#voices.size >= this.#maxVoices) this.#voices.values().next().value.stop();
    const voice = new Voice(this.#context, mono);
    voice.ended.addEventListener("abort", () => this.#voices.delete(voice));
    this.#voices.add(voice);
    return voice;
  }

  #decoded(path) {
    const buffer = this.#buffers.get(path) ?? this.#context.decodeAudioData(this.#FS.readFile(path).buffer);
    this.#buffers.delete(path); // the order of the map is that of use
    this.#buffers.set(path, buffer);
    if (this.#buffers.size > FILES_KEPT) this.#buffers.delete(this.#buffers.keys().next().value);
    return buffer;
  }
}

function fail(voice, path) {
  console.warn(`${path}: this browser cannot decode it`);
  voice.stop();
}

class Voice {
  #inlet;
  #sides;
  #outlet;
  #ending = new AbortController();
  #isAudible = false;

  // With `mono`, both sides get the mean of the file's channels.
  constructor(context, mono) {
    const channels = (channelCount) => new GainNode(context, { channelCount, channelCountMode: "explicit" });
    this.#inlet = channels(mono ? 1 : 2);
    const splitter = this.#inlet.connect(channels(2)).connect(context.createChannelSplitter(2));
    this.#outlet = context.createChannelMerger(2);
    this.#sides = [0, 1].map((side) => {
      const gain = splitter.connect(context.createGain(), side);
      gain.connect(this.#outlet, 0, side);
      return gain;
    });
    this.#outlet.connect(context.destination);
  }

  get ended() {
    return this.#ending.signal;
  }

  get isPlaying() {
    return !this.ended.aborted;
  }

  feed(source, stopSource) {
    source.connect(this.#inlet);
    this.ended.addEventListener("abort", stopSource);
    queueMicrotask(() => (this.#isAudible = true)); // the first gains are set at once
  }

  setGains(...gains) {
    this.#sides.forEach(({ gain, context }, side) => {
      if (this.#isAudible && context.state === "running") gain.setTargetAtTime(gains[side], context.currentTime, GLIDE);
      else gain.value = gains[side];
    });
  }

  stop() {
    this.#ending.abort();
    this.#outlet.disconnect();
  }
}
