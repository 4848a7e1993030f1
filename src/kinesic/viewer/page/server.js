/** The server is gone, or does not answer. The header says so, and nothing else need. */
export class Unreachable extends Error {}

const STOPPED = "kinesic view has stopped. Start it again, and this tab goes on.";
const ELSEWHERE = "kinesic view now runs at another address. Open the one that it has printed.";

export async function ask(path, body, signal) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { ...post, signal }).catch((error) => {
    throw new Unreachable(error.name === "TimeoutError" ? "kinesic view does not answer." : STOPPED);
  });
  if (response.status === 404) throw new Unreachable(ELSEWHERE);
  if (!response.ok) throw new Error(response.status === 409 ? await response.text() : response.statusText);
  return response;
}

/** A description, and the numbers that follow it. */
export async function askWithNumbers(path, Numbers) {
  const bytes = await (await ask(path)).arrayBuffer();
  const end = 4 + new DataView(bytes).getUint32(0, true);
  return [JSON.parse(new TextDecoder().decode(bytes.slice(4, end))), new Numbers(bytes.slice(end))];
}

/** Keeps the latest answers, and has only a few questions open at once. */
export class Cache {
  answers = new Map();
  open = new Set();

  constructor(load, size, onAnswer) {
    Object.assign(this, { load, size, onAnswer });
  }

  /** The answer, or undefined while it is on its way. */
  get(key) {
    const { answers, open } = this;
    if (answers.has(key) || open.has(key) || open.size >= 2) return answers.get(key);
    open.add(key);
    this.load(key).finally(() => open.delete(key)).then((answer) => {
      answers.set(key, answer);
      if (answers.size > this.size) answers.delete(answers.keys().next().value);
      this.onAnswer();
    });
  }

  /** Forgets everything, but for these pairs of a key and its answer. */
  clear(known = []) {
    this.answers = new Map(known);
    this.open = new Set();
  }
}
