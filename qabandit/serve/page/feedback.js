// One answer's feedback on its way to the server.
import { post } from "./api.js";

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 15_000;
const unsaved = new Set();

addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});

/** `saved` is what the log holds, `wanted` what the user last said, and `failure` why the two differ. */
export class Feedback {
  saved = { rating: null };
  wanted = this.saved;
  failure = null;
  #sending = false;
  #timer;

  constructor(id, onChange) {
    this.id = id;
    this.onChange = onChange;
  }

  say(wanted) {
    this.wanted = wanted;
    this.failure = null;
    unsaved.add(this);
    this.onChange();
    this.#send(FIRST_WAIT_MS);
  }

  // One request at a time, so that the last thing said is the last line in the log.
  async #send(wait) {
    if (this.#sending) return;
    clearTimeout(this.#timer);
    const sent = this.wanted;
    this.#sending = true;
    try {
      await post("api/rate", { id: this.id, ...sent });
      [this.saved, this.failure] = [sent, null];
    } catch (failure) {
      this.failure = failure;
    }
    this.#sending = false;
    if (this.wanted !== sent) return this.#send(FIRST_WAIT_MS);
    if (this.failure && this.failure.passing !== false) {
      this.#timer = setTimeout(() => this.#send(Math.min(2 * wait, LONGEST_WAIT_MS)), wait);
    } else {
      this.wanted = this.saved;
      unsaved.delete(this);
    }
    this.onChange();
  }
}
