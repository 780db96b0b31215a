// The three ways of attaching a file: pasting it, dropping it on the chat, and choosing it.

import { h } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { attach } from "./attached-files.js";
import { output } from "./outbox.js";

/** @param {ClipboardEvent} event */
export function attachPasted(event) {
  const data = event.clipboardData;
  if (!data || data.files.length === 0) return;
  // A spreadsheet or a word processor offers a picture beside the text that was copied.
  if (data.types.includes("text/html") && data.getData("text/plain") !== "") return;
  event.preventDefault();
  attachAndReport(data.files);
}

export function AttachButton() {
  const input = useRef(/** @type {HTMLInputElement | null} */ (null));

  function onChange() {
    if (!input.current?.files) return;
    attachAndReport(input.current.files);
    // Otherwise the same file could not be chosen again.
    input.current.value = "";
  }

  const texts = { "aria-label": "Attach files", title: "Attach files. You can also paste or drop them." };
  return [
    h("button", { type: "button", class: "attach", onClick: () => input.current?.click(), ...texts }, paperclip()),
    h("input", { ref: input, type: "file", multiple: true, hidden: true, onChange }),
  ];
}

/** Takes the files that are dropped anywhere on the view that it is in, and covers that view while they are dragged. */
export function DropZone() {
  const zone = useRef(/** @type {HTMLDivElement | null} */ (null));
  const [isDragging, setIsDragging] = useState(false);
  useEffect(() => {
    const view = zone.current?.parentElement;

    /** @param {DragEvent} event */
    function onDrag(event) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setIsDragging(event.type === "dragover");
      if (event.type === "drop") attachAndReport(event.dataTransfer.files);
    }

    const types = /** @type {const} */ (["dragover", "dragleave", "drop"]);
    for (const type of types) view?.addEventListener(type, onDrag);
    return () => types.forEach((type) => view?.removeEventListener(type, onDrag));
  }, []);
  return h("div", { ref: zone, class: "drop-zone", hidden: !isDragging }, "Drop files to attach them");
}

/** @param {FileList} files */
async function attachAndReport(files) {
  output.value = { text: "", isWarning: false };
  const problems = await attach([...files]);
  if (problems.length > 0) output.value = { text: problems.join("\n"), isWarning: true };
}

function paperclip() {
  const path = h("path", { d: "M17 8v8a5 5 0 0 1-10 0V6.5a3.25 3.25 0 0 1 6.5 0v9a1.5 1.5 0 0 1-3 0V8" });
  return h("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, path);
}
