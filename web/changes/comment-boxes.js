// The box in which a comment is written, and the bar that sends all of a task's comments.

import { h } from "preact";
import { readStored } from "../room/storage.js";
import { rerunTask } from "../tasks/routes.js";
import { canRerun } from "../tasks/states.js";
import { Button } from "../ui/controls.js";
import { formatCount } from "../ui/format.js";
import { commentsOn, placeOf, removeComment, saveComment, sendAsNotes, nameOf } from "./comments.js";

/** @import { LineComment } from "./comments.js" */

/** @param {{name: string}} props the name under which the comment is stored */
export function CommentBox({ name }) {
  /** @type {LineComment | undefined} */
  const comment = readStored(name);
  if (!comment) return null;
  const field = h("textarea", {
    rows: 1,
    value: comment.text,
    placeholder: "What should change here?",
    "aria-label": `Comment on ${placeOf(comment)}`,
    onInput: (/** @type {{currentTarget: HTMLTextAreaElement}} */ event) =>
      saveComment({ ...comment, text: event.currentTarget.value }),
  });
  const remove = h(Button, { class: "subtle", action: () => removeComment(comment) }, "Remove");
  return h("div", { class: "card line-note comment" }, h("div", { class: "actions" }, field, remove));
}

/** @param {{task: Server.Task}} props */
export function CommentBar({ task }) {
  const all = commentsOn(task.number);
  const written = all.filter((comment) => comment.text.trim() !== "");
  if (written.length === 0) return null;

  async function send() {
    await sendAsNotes(task.number, written);
    for (const empty of all.filter((comment) => !written.includes(comment))) removeComment(empty);
    return canRerun(task) ? rerunTask(task.number) : "The comments are a note for the task's next run.";
  }

  // The list also has the comments whose lines are not on screen, or have changed since.
  const items = written.map((comment) =>
    h("li", { key: nameOf(comment) }, h("code", {}, placeOf(comment)), h(CommentBox, { name: nameOf(comment) })),
  );
  return h(
    "div",
    { class: "card comment-bar" },
    h("details", {}, h("summary", {}, formatCount(written.length, "comment")), h("ul", {}, items)),
    h(Button, { class: "primary", action: send }, canRerun(task) ? "Send and run again" : "Add as a note"),
  );
}
