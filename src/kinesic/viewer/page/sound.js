import { ask } from "./server.js";

/** Plays the recording's sound piece by piece, from a time on, until it is stopped. */
export class Sound {
  constructor({ rate, seconds }, from) {
    Object.assign(this, { rate, seconds, from, next: Math.floor(from / seconds) });
    this.began = performance.now();
    this.context = new AudioContext({ sampleRate: rate });
  }

  keepUp(time) {
    if (this.next * this.seconds < time + this.seconds) this.play(this.next++);
  }

  async play(piece) {
    const samples = new Float32Array(await (await ask(`sound/${piece}`)).arrayBuffer());
    const { context } = this;
    if (!samples.length || context.state === "closed") return;
    await context.resume();
    this.zero ??= context.currentTime - this.from - (performance.now() - this.began) / 1000;
    const source = context.createBufferSource();
    source.buffer = context.createBuffer(1, samples.length, this.rate);
    source.buffer.copyToChannel(samples, 0);
    source.connect(context.destination);
    const due = this.zero + piece * this.seconds;
    source.start(Math.max(due, context.currentTime), Math.max(context.currentTime - due, 0));
  }

  stop() {
    this.context.close();
  }
}
