export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, body && { ...post, body: JSON.stringify(body) }).catch(() => {
    throw new Error("kinesic view has stopped. Start it again to go on.");
  });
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
    this.load(key).then((answer) => {
      answers.set(key, answer);
      if (answers.size > this.size) answers.delete(answers.keys().next().value);
      this.onAnswer();
    }).finally(() => open.delete(key));
  }

  clear() {
    this.answers = new Map();
    this.open = new Set();
  }
}
