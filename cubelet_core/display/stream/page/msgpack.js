// Reads as much of MessagePack as an Update of messages.py can hold: no floats, and no integers over 32 bits.

const utf8 = new TextDecoder();

export function decode(buffer) {
  const view = new DataView(buffer);
  let at = 0;
  const skip = (count) => (at += count) - count;
  const unsigned = (size) => view[`getUint${8 * size}`](skip(size));
  const bytes = (count) => new Uint8Array(buffer, skip(count), count);
  const text = (count) => utf8.decode(bytes(count));
  const list = (count) => Array.from({ length: count }, value);
  const map = (count) => Object.fromEntries(Array.from({ length: count }, () => [value(), value()]));

  function value() {
    const tag = unsigned(1);
    const sized = (first, kinds) => tag >= first && tag < first + kinds && 1 << (tag - first);
    let size;
    if (tag < 0x80) return tag;
    if (tag < 0x90) return map(tag - 0x80);
    if (tag < 0xa0) return list(tag - 0x90);
    if (tag < 0xc0) return text(tag - 0xa0);
    if (tag >= 0xe0) return tag - 0x100;
    if (tag === 0xc2 || tag === 0xc3) return tag === 0xc3;
    if ((size = sized(0xc4, 3))) return bytes(unsigned(size));
    if ((size = sized(0xcc, 3))) return unsigned(size);
    if ((size = sized(0xd0, 3))) return view[`getInt${8 * size}`](skip(size));
    if ((size = sized(0xd9, 3))) return text(unsigned(size));
    if ((size = sized(0xdc, 2))) return list(unsigned(2 * size));
    throw new Error(`MessagePack's tag ${tag} is not expected`);
  }

  return value();
}
