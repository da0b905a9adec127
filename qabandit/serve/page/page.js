// The form. Nothing here moves the focus, so the user can type the next question while an answer is on its way.
import { post } from "./api.js";
import { Card } from "./card.js";

const element = (id) => document.getElementById(id);

/** A random name that this browser keeps, by which its ratings are capped and can be forgotten. */
function userName() {
  const fresh = `web-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
  try {
    return (localStorage["qabandit user"] ??= fresh);
  } catch {
    return fresh; // The browser allows no storage.
  }
}

const user = userName();
element("user").textContent = user;

element("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const question = element("question").value;
  const card = new Card(question);
  element("question").value = element("error").textContent = "";
  element("answers").prepend(card.element);
  try {
    card.show(await post("api/answer", { question, context: element("context")?.value, user }));
  } catch (failure) {
    card.element.remove();
    element("error").textContent = failure.message;
    element("question").value ||= question;
  }
});
