/** The files that a person chose or dropped, each with the folders that it came in. */

/** @typedef {{file: File, path: string}} ChosenFile */

/**
 * @param {HTMLInputElement} input
 * @returns {ChosenFile[]}
 */
export function chosenFiles(input) {
  return [...(input.files ?? [])].map((file) => ({ file, path: file.webkitRelativePath || file.name }));
}

/**
 * @param {DataTransfer} transfer
 * @returns {Promise<ChosenFile[]>}
 */
export async function droppedFiles(transfer) {
  // The items are gone once the event has been handled, so all are taken before the first wait.
  const found = [...transfer.items].map((item) => {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    return entry ? filesUnder(entry) : file ? [{ file, path: file.name }] : [];
  });
  return (await Promise.all(found)).flat();
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<ChosenFile[]>}
 */
async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
    );
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return found;
    found.push(...(await Promise.all(batch.map(filesUnder))).flat());
  }
}

/**
 * Whether a file in a folder is something other than audio, such as a log or a table. One picked by itself never is.
 * @param {ChosenFile} picked
 * @param {string[]} audioSuffixes
 */
export async function isSidecar({ file, path }, audioSuffixes) {
  if (!path.includes("/")) return false;
  if (file.name.startsWith(".")) return true;
  if (audioSuffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix))) return false;
  const opening = String.fromCharCode(...new Uint8Array(await file.slice(0, 12).arrayBuffer()));
  return !/^(fLaC|OggS|riff|ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]|.{8}(WAVE|AIF[FC]))/s.test(opening);
}
