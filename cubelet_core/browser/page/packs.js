// A pack is gzip of one line of JSON, with each file's name and size, and then the files. The page unpacks
// it itself, so that the download is small whether the host compresses or not.

// Gives a Map of the files' bytes. `onBytes` hears of each piece that arrives.
export async function fetchPack(url, onBytes) {
  const name = url.pathname.split("/").pop();
  const response = await fetch(url).catch(() => {
    throw new Error(`${name} could not be downloaded. Check the connection.`);
  });
  if (!response.ok) throw new Error(`${name} could not be downloaded: the server answered ${response.status}.`);
  const counted = new TransformStream({
    transform(piece, stream) {
      onBytes(piece.length);
      stream.enqueue(piece);
    },
  });
  try {
    const unzipped = response.body.pipeThrough(counted).pipeThrough(new DecompressionStream("gzip"));
    return split(new Uint8Array(await new Response(unzipped).arrayBuffer()));
  } catch {
    throw new Error(`${name} is damaged, or its download was cut short.`);
  }
}

function split(bytes) {
  let start = bytes.indexOf(10) + 1;
  const sizes = JSON.parse(new TextDecoder().decode(bytes.subarray(0, start)));
  return new Map(sizes.map(([name, size]) => [name, bytes.subarray(start, (start += size))]));
}

// Into Python's file system. It takes the bytes over without a copy.
export function writeFiles(FS, files) {
  for (const [path, bytes] of files) {
    FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    FS.writeFile(path, bytes, { canOwn: true });
  }
}

export function blobUrl(bytes, type) {
  return URL.createObjectURL(new Blob([bytes], { type }));
}
