// Requests to the server, and what to tell the user when one fails.
const TIMEOUT_MS = { "api/answer": 120_000, "api/rate": 15_000 };

export class Failure extends Error {
  /** `passing` says that the same request may succeed later. */
  constructor(message, passing) {
    super(message);
    this.passing = passing;
  }
}

export async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  const token = document.getElementById("token").value.trim();
  // A header cannot hold every character, and no right token has one that is escaped here.
  if (token) headers.Authorization = `Bearer ${token.replace(/[^!-~]/g, "??")}`;
  const request = { method: "POST", headers, body: JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT_MS[path]) };
  const response = await fetch(path, request).catch(() => {
    throw new Failure("The server cannot be reached.", true);
  });
  if (response.ok) return response.json();
  if (response.status === 401) document.getElementById("token-field").hidden = false;
  if (response.status === 413) throw new Failure("The passage is too long.", false);
  const reply = await response.json().catch(() => ({}));
  const passing = response.status >= 500 || [401, 408, 429].includes(response.status);
  throw new Failure(reply.detail ?? `The server replied with status ${response.status}.`, passing);
}
