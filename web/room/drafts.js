// The text in a field, kept until it has been sent.

import { newClientKey, readStored, store } from "./storage.js";

export class Draft {
  #name;

  /** @param {string} name says which field the text belongs to, such as `note/3` */
  constructor(name) {
    this.#name = `draft/${name}`;
  }

  /** @returns {string} */
  get text() {
    return readStored(this.#name) ?? "";
  }

  set text(text) {
    store(this.#name, text === "" ? undefined : text);
  }

  /**
   * Sends the text, and then removes it. What the human has typed on while it was on its way stays.
   * @template Answer
   * @param {(text: string) => Promise<Answer>} send
   */
  async submit(send) {
    const sent = this.text;
    const answer = await send(sent);
    if (this.text.startsWith(sent)) this.text = this.text.slice(sent.length).trimStart();
    return answer;
  }

  /**
   * Like `submit`, for a request that the room carries out once for each key. The answer to the last try may have been
   * lost, so the same text goes with the same key.
   * @template Answer
   * @param {(text: string, clientKey: string) => Promise<Answer>} send
   */
  async submitOnce(send) {
    const text = this.text.trim();
    const lastTry = readStored(`try/${this.#name}`);
    const key = lastTry?.text === text ? lastTry.key : newClientKey();
    store(`try/${this.#name}`, { text, key });
    const answer = await this.submit((text) => send(text, key));
    store(`try/${this.#name}`, undefined);
    return answer;
  }
}
