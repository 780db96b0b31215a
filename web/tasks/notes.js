// A task's notes, and the form that adds one.

import { h } from "preact";
import { Draft } from "../room/drafts.js";
import { Form, SubmitButton, TextField } from "../ui/controls.js";
import { badge, tag } from "../ui/labels.js";
import { addNote } from "./routes.js";

/** @param {{task: Server.Task}} props */
export function Notes({ task }) {
  const draft = new Draft(`note/${task.number}`);
  const form = h(
    Form,
    { class: "actions", action: () => draft.submit((text) => addNote(task.number, text)) },
    h(TextField, { label: "A note for its next run", draft, required: true }),
    h(SubmitButton, {}, "Add"),
  );
  return [task.notes.map(noteRow), form];
}

/** @param {Server.Note} note */
function noteRow({ by, text, firstRun }) {
  const state = firstRun === null ? badge("unread") : tag(`given to run ${firstRun}`);
  return h("p", { class: "remark" }, `${by}: ${text} `, state);
}
