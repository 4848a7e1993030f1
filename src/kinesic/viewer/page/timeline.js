import { $, bisect, clamp, clock, colour, freshContext, sideOf, title } from "./common.js";

const [GUTTER, MARGIN, OVERVIEW, RULER, LEGEND, TIER] = [140, 16, 12, 16, 14, 18];
const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 36000, Infinity];
const TINTS = { doubtful: "doubt", look_away: "doubt", corrections: "good", rest: "quiet" };
const PALE = new Set(["hold", "rest", "unsure", "unknown"]);
const PALETTE = ["#ff8fa3", "#ffd166", "#7be0a3", "#5fd4e8", "#b99cff", "#e8eaee", "#d9a066"];
const UNITS = { degrees: "°", "degrees/s": "°/s", "shoulder widths/s": "widths/s" };
const FIRST_SECONDS = 20;

/** Curves and tiers over a part of the recording, under a bar that shows the whole. */
export class Timeline {
  constructor(canvas, about, times, state, actions) {
    Object.assign(this, { canvas, about, times, state, actions });
    [this.first, this.last] = [times[0], times.at(-1) + (times.at(-1) - times.at(-2) || 0.04)];
    this.show(this.first, FIRST_SECONDS);
    canvas.onpointerdown = (event) => {
      if (event.button || event.offsetX < GUTTER - MARGIN) return;
      this.grip = { isOverview: event.offsetY < OVERVIEW + 2 && !event.shiftKey, marks: event.shiftKey, index: this.indexAtX(event.offsetX) };
      canvas.setPointerCapture(event.pointerId);
      this.drag(event);
    };
    canvas.onpointermove = (event) => this.grip && this.drag(event);
    canvas.onlostpointercapture = () => (this.grip = null);
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    $("scroller").onscroll = actions.refresh;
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

  /** Whether any of the frames from one index to another is in sight. */
  shows(first, last) {
    return this.times[first] <= this.start + this.length && this.times[last] >= this.start;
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

  /** Over the tiers' names, the wheel scrolls through them. */
  wheel(event) {
    if (event.offsetX < GUTTER) return;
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
    // The frame at the left edge begins out of sight, and revealing it would move the timeline under the pointer.
    this.actions.seek(isOverview ? this.indexAtTime(time) : this.indexAtX(offsetX), false);
  }

  draw() {
    const { curves, loudness, span, index } = this.state;
    const tiers = [...(this.state.tiers ?? [])];
    const [top, bottom] = [OVERVIEW + RULER + LEGEND, this.canvas.clientHeight];
    const floor = top + Math.round(Math.max((bottom - top) * 0.36, Math.min(bottom - top - tiers.length * TIER - 8, 160)));
    $("more-tiers").style.height = `${Math.max(floor + 8 + tiers.length * TIER - bottom, 0)}px`;
    const context = freshContext(this.canvas);
    const tierTop = (at) => floor + 4 + at * TIER - $("scroller").scrollTop;
    this.drawOverview(context, this.state.tiers?.get("doubtful") ?? []);
    within(context, [0, floor + 4, GUTTER - 4, bottom], () => {
      context.fillStyle = colour("quiet");
      tiers.forEach(([name], at) => context.fillText(title(name), 12, tierTop(at) + TIER / 2));
    });
    if (curves) this.drawAxes(context, top, floor);
    context.beginPath();
    context.rect(GUTTER - 1, OVERVIEW, this.width + 2, bottom);
    context.clip();
    this.drawRuler(context, bottom);
    if (loudness) this.drawLoudness(context, top, floor);
    if (curves) this.drawCurves(context, top, floor);
    within(context, [0, floor + 4, GUTTER + this.width, bottom], () => {
      tiers.forEach(([name, events], at) => this.drawTier(context, name, events, tierTop(at)));
    });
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
    bar(this.first, this.last, colour("line"), 5, 5);
    bar(this.start, this.start + this.length, "#596273", 3, 9);
    for (const [start, end] of doubts) bar(start, end, colour("doubt"), 6, 3);
    if (this.state.span) bar(...this.state.span.map((index) => this.times[index]), "#fff", 3, 9);
  }

  drawRuler(context, bottom) {
    const step = TICKS.find((tick) => (tick / this.length) * this.width > 70);
    for (let tick = Math.ceil(this.start / step); tick * step <= this.start + this.length; tick++) {
      const [x, label] = [Math.round(this.xOf(tick * step)), clock(tick * step, step < 1 ? 1 : 0)];
      context.fillStyle = colour("line");
      context.fillRect(x, OVERVIEW + 6, 1, bottom - OVERVIEW - 6);
      context.fillStyle = colour("quiet");
      if (x + 5 + context.measureText(label).width < GUTTER + this.width) context.fillText(label, x + 5, OVERVIEW + 10);
    }
  }

  tintOf(curve) {
    const { lines } = this.state.curves;
    return this.state.curves.group === "speed" ? sideOf(lines[curve].name, "head") : PALETTE[curve % PALETTE.length];
  }

  drawAxes(context, top, floor) {
    const axes = new Set(this.state.curves.lines.map(({ axis, unit }) => `${axis.join(" to ").replace("-", "−")} ${UNITS[unit] ?? unit}`));
    context.fillStyle = colour("quiet");
    [...axes].forEach((axis, at) => top + 15 * at < floor && context.fillText(axis, 12, top + 15 * at));
  }

  /** For each column of pixels, its x and its lowest and highest value, so that no peak is lost. */
  *columns(values) {
    const { times } = this;
    const [first, last] = [this.indexAtTime(this.start), Math.min(this.indexAtTime(this.start + this.length) + 1, times.length - 1)];
    const stride = Math.ceil((last - first + 1) / this.width);
    for (let at = first - (first % stride); at <= last && stride > 0; at += stride) {
      let [low, high] = [Infinity, -Infinity];
      for (let own = at; own < Math.min(at + stride, times.length); own++) {
        if (values[own] < low) low = values[own];
        if (values[own] > high) high = values[own];
      }
      yield [this.xOf(times[at]), low, high];
    }
  }

  drawLoudness(context, top, floor) {
    Object.assign(context, { fillStyle: "#98a0ad48" }).beginPath();
    let right = GUTTER - 1;
    context.moveTo(right, floor);
    for (const [x, , high] of this.columns(this.state.loudness)) context.lineTo((right = x), floor - clamp(high, 0, 1) * (floor - top));
    context.lineTo(right, floor);
    context.fill();
  }

  drawCurves(context, top, floor) {
    const { lines, values } = this.state.curves;
    const count = this.times.length;
    let left = GUTTER + 5;
    const label = (text, tint) => {
      Object.assign(context, { fillStyle: tint }).fillText(text, left, top - LEGEND / 2);
      left += context.measureText(text).width + 14;
    };
    lines.forEach(({ name, axis: [lowest, highest] }, curve) => {
      label(title(name), this.tintOf(curve));
      Object.assign(context, { strokeStyle: this.tintOf(curve), lineWidth: 1.25, lineJoin: "round" }).beginPath();
      const yOf = (value) => floor - clamp((value - lowest) / (highest - lowest), 0, 1) * (floor - top - 1);
      let isDown = false;
      for (const [x, low, high] of this.columns(values.subarray(curve * count, (curve + 1) * count))) {
        if (low <= high) context[isDown ? "lineTo" : "moveTo"](x, yOf(-low > high ? low : high));
        isDown = low <= high;
      }
      context.stroke();
    });
    if (this.state.loudness) label("Loudness", colour("quiet"));
  }

  drawTier(context, name, events, top) {
    context.fillStyle = "#ffffff06";
    context.fillRect(GUTTER, top + 2, this.width, TIER - 4);
    const tint = sideOf(name, TINTS[name] ?? "head");
    let drawnTo = -Infinity;
    for (const [start, end, label] of events) {
      if (end < this.start || start > this.start + this.length || this.xOf(end) < drawnTo + 1) continue;
      drawnTo = name === "corrections" ? drawnTo : this.xOf(end);
      const left = Math.max(this.xOf(start), GUTTER);
      const width = Math.min(this.xOf(end), GUTTER + this.width) - left;
      const isPale = PALE.has(label) || (name === "glances" && this.about.attentive.includes(label));
      Object.assign(context, { fillStyle: label === "unknown" ? colour("quiet") : tint, globalAlpha: isPale ? 0.36 : 0.9 }).beginPath();
      context.roundRect(left, top + 2, Math.max(width - 1, 1.5), TIER - 4, 3);
      context.fill();
      Object.assign(context, { fillStyle: colour(isPale ? "text" : "ground"), globalAlpha: 1 });
      if (width > 30 && context.measureText(label).width + 10 < width) context.fillText(label, left + 5, top + TIER / 2 + 0.5);
    }
  }
}

function within(context, rectangle, draw) {
  context.save();
  context.beginPath();
  context.rect(...rectangle);
  context.clip();
  draw();
  context.restore();
}
