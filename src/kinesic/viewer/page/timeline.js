import { bisect, clamp, clock, colour, freshContext, sideOf, title } from "./common.js";

const [GUTTER, MARGIN, OVERVIEW, RULER, CURVES, TIER] = [124, 16, 14, 22, 76, 21];
const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 36000, Infinity];
const TINTS = { doubtful: "doubt", look_away: "doubt", corrections: "good", rest: "quiet" };
const PALE = new Set(["hold", "rest", "unsure", "unknown"]);
const FIRST_SECONDS = 20;

/** Curves and tiers over a part of the recording, under a bar that shows the whole. */
export class Timeline {
  constructor(canvas, times, state, actions) {
    Object.assign(this, { canvas, times, state, actions });
    [this.first, this.last] = [times[0], times.at(-1) + (times.at(-1) - times.at(-2) || 0.04)];
    this.show(this.first, FIRST_SECONDS);
    canvas.onpointerdown = (event) => {
      this.grip = { isOverview: event.offsetY < OVERVIEW + 4, marks: event.shiftKey, index: this.indexAtX(event.offsetX) };
      canvas.setPointerCapture(event.pointerId);
      this.drag(event);
    };
    canvas.onpointermove = (event) => this.grip && this.drag(event);
    canvas.onlostpointercapture = () => (this.grip = null);
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  get width() {
    return this.canvas.clientWidth - GUTTER - MARGIN;
  }

  xOf = (time) => GUTTER + ((time - this.start) / this.length) * this.width;
  timeAt = (x) => this.start + ((x - GUTTER) / this.width) * this.length;
  indexAtTime = (time) => Math.max(bisect(this.times, (own) => own > time + 1e-6) - 1, 0);
  indexAtX = (x) => this.indexAtTime(this.timeAt(clamp(x, GUTTER, GUTTER + this.width)));

  show(start, length) {
    this.length = Math.min(Math.max(length, 0.5), this.last - this.first);
    this.start = clamp(start, this.first, this.last - this.length);
  }

  reveal(time) {
    if (time < this.start || time > this.start + this.length) this.show(time - this.length / 5, this.length);
  }

  zoom(factor, around = this.times[this.state.index]) {
    const share = (around - this.start) / this.length;
    this.show(0, this.length / factor);
    this.show(around - share * this.length, this.length);
    this.draw();
  }

  wheel(event) {
    event.preventDefault();
    const across = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    if (!event.shiftKey && Math.abs(event.deltaY) > Math.abs(across)) {
      return this.zoom(Math.exp(-clamp(event.deltaY, -150, 150) / 300), this.timeAt(event.offsetX));
    }
    this.show(this.start + (across / this.width) * this.length, this.length);
    this.draw();
  }

  drag({ offsetX }) {
    const { isOverview, marks, index } = this.grip;
    const time = this.first + clamp((offsetX - GUTTER) / this.width, 0, 1) * (this.last - this.first);
    if (isOverview) this.show(time - this.length / 2, this.length);
    else if (marks) this.actions.mark(index, this.indexAtX(offsetX));
    this.actions.seek(isOverview ? this.indexAtTime(time) : this.indexAtX(offsetX));
  }

  draw() {
    const { analysis, span, index } = this.state;
    const tiers = Object.entries(analysis?.tiers ?? {});
    const top = OVERVIEW + RULER;
    const bottom = top + CURVES + 6 + Math.max(tiers.length, 5) * TIER;
    this.canvas.style.height = `${bottom + 8}px`;
    const context = freshContext(this.canvas);
    this.drawOverview(context, analysis?.tiers.doubtful ?? []);
    context.fillStyle = colour("quiet");
    tiers.forEach(([name], at) => context.fillText(title(name), MARGIN, top + CURVES + 6 + (at + 0.5) * TIER));
    if (analysis) this.drawLegend(context, top);
    context.beginPath();
    context.rect(GUTTER - 1, OVERVIEW, this.width + 2, bottom);
    context.clip();
    this.drawRuler(context, bottom);
    if (analysis) this.drawCurves(context, top + CURVES);
    tiers.forEach(([name, events], at) => this.drawTier(context, name, events, top + CURVES + 6 + at * TIER));
    if (span) {
      const [left, right] = [this.times[span[0]], this.times[span[1] + 1] ?? this.last].map(this.xOf);
      context.fillStyle = "#ffffff24";
      context.fillRect(left, OVERVIEW + 4, right - left, bottom - OVERVIEW - 4);
    }
    context.fillStyle = "#fff";
    context.fillRect(this.xOf(this.times[index]) - 0.75, OVERVIEW + 4, 1.5, bottom - OVERVIEW - 4);
  }

  drawOverview(context, doubts) {
    const scale = this.width / (this.last - this.first);
    const bar = (start, end, tint, top, height) => {
      context.fillStyle = tint;
      context.fillRect(GUTTER + (start - this.first) * scale, top, Math.max((end - start) * scale, 1.5), height);
    };
    bar(this.first, this.last, colour("line"), 6, 6);
    bar(this.start, this.start + this.length, "#596273", 4, 10);
    for (const [start, end] of doubts) bar(start, end, colour("doubt"), 7, 4);
  }

  drawRuler(context, bottom) {
    const step = TICKS.find((tick) => (tick / this.length) * this.width > 70);
    for (let tick = Math.ceil(this.start / step); tick * step <= this.start + this.length; tick++) {
      const [x, label] = [Math.round(this.xOf(tick * step)), clock(tick * step, step < 1 ? 1 : 0)];
      context.fillStyle = colour("line");
      context.fillRect(x, OVERVIEW + 6, 1, bottom - OVERVIEW - 6);
      context.fillStyle = colour("quiet");
      if (x + 5 + context.measureText(label).width < GUTTER + this.width) context.fillText(label, x + 5, OVERVIEW + 13);
    }
  }

  drawLegend(context, top) {
    const { curves } = this.state.analysis;
    curves.forEach(({ name, unit, highest }, at) => {
      if (!at) context.fillText(`0–${highest} ${unit.replace("shoulder ", "")}`, MARGIN, top + 12);
      const ownAxis = unit === curves[0].unit ? "" : ` 0–${highest} ${unit.replace("degrees", "°")}`;
      context.fillStyle = sideOf(name, "head");
      context.fillText(title(name) + ownAxis, MARGIN, top + 30 + 17 * at);
    });
  }

  /** Zoomed out, each column of pixels shows its highest value, so that no peak is lost. */
  drawCurves(context, floor) {
    const { curves, values } = this.state.analysis;
    const { times } = this;
    const [first, last] = [this.indexAtTime(this.start), Math.min(this.indexAtTime(this.start + this.length) + 1, times.length - 1)];
    const stride = Math.ceil((last - first + 1) / this.width);
    curves.forEach(({ name, highest }, curve) => {
      Object.assign(context, { strokeStyle: sideOf(name, "head"), lineWidth: 1.25, lineJoin: "round" }).beginPath();
      let isDown = false;
      for (let at = first - (first % stride); at <= last; at += stride) {
        let peak = -1;
        for (let own = at; own < Math.min(at + stride, times.length); own++) {
          if (values[curve * times.length + own] > peak) peak = values[curve * times.length + own];
        }
        const point = [this.xOf(times[at]), floor - Math.min(peak / highest, 1) * (CURVES - 4)];
        if (peak >= 0) context[isDown ? "lineTo" : "moveTo"](...point);
        isDown = peak >= 0;
      }
      context.stroke();
    });
  }

  drawTier(context, name, events, top) {
    context.fillStyle = "#ffffff06";
    context.fillRect(GUTTER, top + 2, this.width, TIER - 4);
    const tint = sideOf(name, TINTS[name] ?? "head");
    for (const [start, end, label] of events) {
      if (end < this.start || start > this.start + this.length) continue;
      const left = Math.max(this.xOf(start), GUTTER);
      const width = Math.min(this.xOf(end), GUTTER + this.width) - left;
      const isPale = PALE.has(label) || (name === "glances" && this.state.analysis.attentive.includes(label));
      Object.assign(context, { fillStyle: label === "unknown" ? colour("quiet") : tint, globalAlpha: isPale ? 0.36 : 0.9 }).beginPath();
      context.roundRect(left, top + 2, Math.max(width - 1, 1.5), TIER - 4, 3);
      context.fill();
      Object.assign(context, { fillStyle: colour(isPale ? "text" : "ground"), globalAlpha: 1 });
      if (width > 30 && context.measureText(label).width + 10 < width) context.fillText(label, left + 5, top + TIER / 2 + 0.5);
    }
  }
}
