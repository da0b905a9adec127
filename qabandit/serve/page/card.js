// One question with its answer, its rating and its correction. Users' text only ever enters the page as text nodes.
import { Feedback } from "./feedback.js";
import { Passages } from "./passages.js";

const NO_ANSWER = { start: null, end: null };
const offsets = ({ start, end }) => ({ start, end });
const same = (one, other) => Boolean(one) && one.start === other.start && one.end === other.end;
const withText = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

export class Card {
  constructor(question) {
    this.element = document.getElementById("card").content.firstElementChild.cloneNode(true);
    this.part(".asked").textContent = question;
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  show(reply) {
    this.reply = reply;
    this.passages = new Passages(this.part(".passages"), reply.context);
    this.feedback = new Feedback(reply.id, () => this.draw());
    this.part(".answer").textContent = reply.answer || "The text does not answer this question.";
    this.showSource(reply.document ?? {});
    this.offerRatings();
    this.offerPicks();
    this.offerWords();
    this.part(".found").hidden = false;
    this.element.removeAttribute("aria-busy");
    this.draw();
  }

  showSource({ source, heading, page }) {
    const places = [source, heading, page && `page ${page}`].filter(Boolean);
    this.part(".source").append(...places.map((place) => withText("bdi", place)));
  }

  offerRatings() {
    this.ratings = [...this.element.querySelectorAll(".ratings [value]")];
    for (const button of this.ratings) {
      const rating = Number(button.value);
      // A change between "wrong" and "partly right" keeps the correction.
      button.addEventListener("click", () => this.feedback.say({ ...(rating < 1 && this.feedback.wanted), rating }));
    }
    this.part(".withdraw").addEventListener("click", () => {
      this.ratings[0].focus(); // This button is about to go.
      this.feedback.say({ rating: null });
    });
  }

  offerPicks() {
    this.others = this.reply.alternatives.filter(({ answer }) => answer);
    const none = this.reply.answer ? [{ ...NO_ANSWER, answer: "There is no answer here" }] : [];
    this.picks = [...this.others, ...none].map((span) => {
      const button = this.part(".picks").appendChild(withText("button", span.answer));
      button.dir = "auto";
      button.classList.toggle("none", span.start === null);
      button.addEventListener("click", () => this.correct(span));
      return { button, span };
    });
  }

  offerWords() {
    const input = this.part(".correcting input");
    let selected = null;
    document.addEventListener("selectionchange", () => {
      const found = this.passages.selected();
      if (found) [selected, input.value] = [found, found.text.replace(/\s+/g, " ")];
    });
    input.addEventListener("input", () => (selected = null));
    this.part(".correcting form").addEventListener("submit", (event) => {
      event.preventDefault();
      const span = selected ?? this.passages.find(input.value, this.reply.start ?? 0);
      if (span) this.correct(span);
      else this.part(".unfound").textContent = "The text does not have these words. Type them as they stand there.";
    });
  }

  correct(span) {
    this.part(".unfound").textContent = "";
    const { rating } = this.feedback.wanted;
    this.feedback.say({ rating, correction: offsets(span), alternatives: this.others.map(offsets) });
  }

  // Buttons are pressed as the log has it, and outlined for what is still on its way.
  draw() {
    const { saved, wanted, failure } = this.feedback;
    const mark = (button, means) => {
      button.setAttribute("aria-pressed", means(saved));
      button.classList.toggle("pending", means(wanted) && !means(saved));
    };
    for (const button of this.ratings) mark(button, ({ rating }) => rating === Number(button.value));
    for (const { button, span } of this.picks) mark(button, ({ correction }) => same(correction, span));
    const correcting = wanted.rating !== null && wanted.rating < 1;
    this.part(".correcting").hidden = !correcting;
    this.part(".withdraw").hidden = wanted.rating === null;
    this.passages.show(saved.correction ?? this.reply, correcting);
    this.part(".passages").classList.toggle("corrected", Boolean(saved.correction));
    this.part(".saving").classList.toggle("trouble", Boolean(failure));
    this.part(".saving").textContent = this.progress();
    this.touched = true;
  }

  progress() {
    const { saved, wanted, failure } = this.feedback;
    if (failure) return `Not saved. ${failure.message}${wanted === saved ? "" : " Trying again…"}`;
    if (wanted !== saved) return "Saving…";
    if (saved.correction) return "Correction saved. Thank you.";
    if (saved.rating !== null) return "Saved. Thank you.";
    return this.touched ? "Rating withdrawn." : "";
  }
}
