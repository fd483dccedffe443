// Keeps the files that a game writes in IndexedDB, and puts them back at the next start.
// The game's own files lie in the same folders, and are stored only if it changes them.

const STORE = "files";
const CHANGES = ["write", "truncate", "rename", "unlink", "mkdir", "rmdir"];
const FOLDER = "folder";

const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

// Each page has a database of its own, since one host may serve many games.
function openDatabase() {
  const request = indexedDB.open(`cubelet:${location.pathname.replace(/index\.html$/, "")}`);
  request.onupgradeneeded = () => request.result.createObjectStore(STORE);
  return done(request);
}

// Every path below the `roots`, with something that differs once its content does.
function versions(FS, roots, found = new Map()) {
  for (const root of roots) {
    for (const name of FS.readdir(root).filter((name) => name !== "." && name !== "..")) {
      const path = `${root}/${name}`;
      const { mode, ino, mtime, size } = FS.lstat(path);
      if (FS.isFile(mode)) found.set(path, `${ino} ${+mtime} ${size}`);
      else if (FS.isDir(mode)) versions(FS, [path], found.set(path, FOLDER));
    }
  }
  return found;
}

async function restore(FS, database) {
  const store = database.transaction(STORE).objectStore(STORE);
  const [paths, contents] = await Promise.all([done(store.getAllKeys()), done(store.getAll())]);
  paths.forEach((path, index) => {
    if (contents[index] === FOLDER) return FS.mkdirTree(path);
    FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    FS.writeFile(path, contents[index]);
  });
}

export async function keepSaves(FS, roots) {
  for (const root of roots) FS.mkdirTree(root);
  let database;
  try {
    await restore(FS, (database = await openDatabase()));
  } catch (error) {
    console.warn("Saves last only until the page is closed, since the browser's storage is not available.", error);
    return;
  }
  let [stored, isDue] = [versions(FS, roots), false];

  // One transaction, so that a save and the files beside it are stored together or not at all.
  function store() {
    isDue = false;
    const [before, now] = [stored, versions(FS, roots)];
    const changed = [...now].filter(([path, version]) => before.get(path) !== version);
    const removed = [...before.keys()].filter((path) => !now.has(path));
    if (!changed.length && !removed.length) return;
    const transaction = database.transaction(STORE, "readwrite");
    const files = transaction.objectStore(STORE);
    for (const [path, version] of changed) files.put(version === FOLDER ? FOLDER : FS.readFile(path), path);
    for (const path of removed) files.delete(path);
    stored = now;
    transaction.onabort = () => {
      stored = before;
      alert(`The browser did not store the save: ${transaction.error?.message || "its storage may be full"}`);
    };
    transaction.commit();
  }

  for (const name of CHANGES) {
    const change = FS[name];
    FS[name] = (target, ...rest) => {
      const isPrint = name === "write" && !FS.isFile(target.node.mode);
      if (!isDue && !isPrint) {
        isDue = true;
        queueMicrotask(store); // which runs once Python has finished its frame
      }
      return change(target, ...rest);
    };
  }
}
