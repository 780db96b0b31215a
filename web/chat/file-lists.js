// Showing files: those that wait in the composer, and those of a message in the chat.

import { h } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { loadContent } from "../room/file-store.js";
import { roomUrl } from "../room/http.js";
import { Button } from "../ui/controls.js";
import { formatSize } from "../ui/format.js";
import { mutedText } from "../ui/labels.js";

/** Twice the size on screen, for sharp displays. */
const THUMBNAIL_PIXELS = 80;

/** @param {{files: LocalFile[], onRemove: (file: LocalFile) => void}} props */
export function LocalFiles({ files, onRemove }) {
  const chips = files.map((file) =>
    h(
      "li",
      { key: file.key, class: "file-chip" },
      h(Thumbnail, { file }),
      nameAndSize(file),
      h(Button, { class: "subtle", "aria-label": `Remove ${file.name}`, action: () => onRemove(file) }, "✕"),
    ),
  );
  return h("ul", { class: "attached-files", "aria-label": "Attached files" }, chips);
}

/**
 * The content security policy allows no `blob:` image, so this draws on a canvas. A file that is no image has none.
 * @param {{file: LocalFile}} props
 */
function Thumbnail({ file }) {
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  const [isDrawn, setIsDrawn] = useState(false);

  async function draw() {
    const content = await loadContent(file.key);
    const image = content && (await createImageBitmap(content).catch(() => undefined));
    if (!image) return;
    const side = Math.min(image.width, image.height);
    canvas.current?.getContext("2d")?.drawImage(image, 0, 0, side, side, 0, 0, THUMBNAIL_PIXELS, THUMBNAIL_PIXELS);
    image.close();
    setIsDrawn(true);
  }

  useEffect(() => void draw(), [file.key]);
  return h("canvas", { ref: canvas, width: THUMBNAIL_PIXELS, height: THUMBNAIL_PIXELS, hidden: !isDrawn });
}

/** @param {{files: Server.AttachedFile[]}} props */
export function PostedFiles({ files }) {
  const items = files.map((file) => h("li", { key: file.id }, h(PostedFile, { file })));
  return h("ul", { class: "attached-files" }, items);
}

/**
 * An image opens in a new tab, and any other file is saved.
 * @param {{file: Server.AttachedFile}} props
 */
function PostedFile({ file }) {
  const [isBroken, setIsBroken] = useState(false);
  const href = roomUrl(`files/${encodeURIComponent(file.id)}`);
  if (!file.imageType || isBroken) return h("a", { class: "file-chip", href, download: file.name }, nameAndSize(file));
  const image = h("img", { src: href, alt: file.name, loading: "lazy", onError: () => setIsBroken(true) });
  return h("a", { class: "file-image", href, target: "_blank", title: file.name }, image);
}

/** @param {{name: string, bytes: number}} file */
function nameAndSize({ name, bytes }) {
  return [h("bdi", { class: "file-name", title: name }, name), mutedText(formatSize(bytes))];
}
