import { $, clamp, colour, freshContext, seen, sideOf } from "./common.js";

const GRIP = 12;
/** Pixels by which the chosen joint counts as nearer to the pointer, and others as farther. */
const [CHOSEN_LEAD, PART_LAG, OTHER_PERSON_LAG] = [7, 5, 8];
const MOST_MAGNIFICATION = 16;
const AXES = ["#ff5a4e", "#46e65a", "#5a9bff"];

/** The picture with its skeletons or axes, and the pointer's work on them. */
export class Stage {
  magnification = 1;

  constructor(canvas, about, state, actions, saving) {
    Object.assign(this, { canvas, about, state, actions, saving });
    this.centre = about.size.map((side) => side / 2);
    this.tints = about.joints.map((name) => sideOf(name, "text"));
    this.bodyJoints = about.parts[0]?.count ?? 0;
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointermove = (event) => this.hover(event);
    canvas.onpointerup = (event) => this.release(event);
    canvas.onlostpointercapture = () => (this.drag = this.pan = null);
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -150, 150) / 300), [event.offsetX, event.offsetY]);
    }, { passive: false });
  }

  /** Where the picture lies on the canvas. A side that is too short to fill it is centred. */
  place() {
    const [width, height] = this.about.size;
    const room = [this.canvas.clientWidth, this.canvas.clientHeight];
    const zoom = Math.min(room[0] / width, room[1] / height) * this.magnification;
    this.centre = this.about.size.map((side, axis) => {
      const half = Math.min(room[axis] / zoom, side) / 2 || side / 2;
      return clamp(this.centre[axis], half, side - half);
    });
    const [left, top] = room.map((side, axis) => side / 2 - this.centre[axis] * zoom);
    this.fit = { zoom, left, top, width, height, room };
  }

  onScreen([x, y]) {
    const { zoom, left, top } = this.fit;
    return [left + (x + 0.5) * zoom, top + (y + 0.5) * zoom];
  }

  inPicture({ offsetX, offsetY }) {
    const { zoom, left, top, width, height } = this.fit;
    return [clamp((offsetX - left) / zoom - 0.5, 0, width - 1), clamp((offsetY - top) / zoom - 0.5, 0, height - 1)];
  }

  get chosenPoint() {
    const { shown, person, joint } = this.state;
    const xy = shown?.rows.find((row) => row.person === person)?.xy[joint];
    return seen(xy) ? xy : null;
  }

  /** Around a spot of the canvas, which stays where it is. Without one, on the chosen joint. */
  zoom(factor, spot) {
    this.place();
    const { zoom, room } = this.fit;
    const before = this.magnification;
    this.magnification = clamp(before * factor, 1, MOST_MAGNIFICATION);
    const shift = (axis) => ((spot[axis] - room[axis] / 2) / zoom) * (1 - before / this.magnification);
    this.centre = spot ? this.centre.map((own, axis) => own + shift(axis)) : (this.chosenPoint?.map((own) => own + 0.5) ?? this.centre);
    this.place();
    Object.assign($("fit"), { hidden: this.magnification === 1, textContent: `${this.magnification.toFixed(1)}× ✕` });
    this.actions.refresh();
  }

  /** Another frame or another choice must not leave the chosen joint out of sight. */
  keepChosenInSight() {
    const { chosenPoint, state: { shown, person, joint } } = this;
    const subject = String([shown.index, person, joint]);
    if (subject === this.subject || this.drag) return;
    this.subject = subject;
    if (!chosenPoint?.length || this.onScreen(chosenPoint).every((at, axis) => at > GRIP && at < this.fit.room[axis] - GRIP)) return;
    this.centre = chosenPoint;
    this.place();
  }

  nearest(event) {
    const { state } = this;
    let best = { rank: Infinity };
    for (const row of state.shown?.rows ?? []) {
      const isOwn = row.person === state.person;
      [...row.xy, ...row.axes.flat()].forEach((point, joint) => {
        if (!seen(point)) return;
        const [x, y] = this.onScreen(point);
        const distance = Math.hypot(x - event.offsetX, y - event.offsetY);
        const isGrip = distance < GRIP && isOwn && joint < this.about.joints.length;
        const lag = !isOwn ? OTHER_PERSON_LAG : joint === state.joint ? -CHOSEN_LEAD : joint < this.bodyJoints ? 0 : PART_LAG;
        const rank = isGrip || (distance < GRIP && !isOwn) ? distance + lag : distance + 2 * GRIP;
        if (rank < best.rank) best = { rank, person: row.person, joint, isGrip };
      });
    }
    return best;
  }

  press(event) {
    const { state, actions } = this;
    if (event.button === 2 || !state.shown) return;
    const near = this.nearest(event);
    const isPlacing = state.joint !== null && !this.chosenPoint;
    this.canvas.setPointerCapture(event.pointerId);
    if (event.button === 0 && (isPlacing || near.isGrip)) {
      actions.seek(state.shown.index);
      actions.choose(isPlacing ? state.joint : near.joint);
      this.drag = { from: event, index: state.shown.index, xy: isPlacing ? this.inPicture(event) : null };
    } else this.pan = { from: event, centre: this.centre };
  }

  hover(event) {
    const { drag, pan } = this;
    const from = (drag ?? pan)?.from;
    if (!from) {
      const near = this.nearest(event);
      const isOther = near.person !== undefined && near.person !== this.state.person;
      const isPlacing = this.state.joint !== null && !this.chosenPoint;
      this.canvas.style.cursor = isPlacing ? "crosshair" : near.isGrip ? "grab" : isOther ? "pointer" : "";
    } else if (drag?.xy || pan?.hasMoved || Math.hypot(event.x - from.x, event.y - from.y) > 2) {
      if (drag) drag.xy = this.inPicture(event);
      else {
        pan.hasMoved = true;
        this.centre = [event.x - from.x, event.y - from.y].map((way, axis) => pan.centre[axis] - way / this.fit.zoom);
      }
      this.actions.refresh();
    }
  }

  release(event) {
    const { drag, pan, actions } = this;
    this.drag = this.pan = null;
    if (drag?.xy && this.state.joint !== null) actions.move(drag.xy, drag.index);
    if (!pan || pan.hasMoved || event.button) return;
    const { person } = this.nearest(event);
    if (person !== undefined && person !== this.state.person) actions.pick(person);
    else actions.choose(null);
  }

  draw() {
    const context = freshContext(this.canvas);
    const { shown, person } = this.state;
    this.place();
    if (!shown) return;
    this.keepChosenInSight();
    const { zoom, left, top, width, height } = this.fit;
    context.fillStyle = "#000";
    context.fillRect(left, top, width * zoom, height * zoom);
    if (shown.picture) context.drawImage(shown.picture, left, top, width * zoom, height * zoom);
    Object.assign(context, { lineCap: "round", textAlign: "center" });
    this.drawUnsaved(context);
    for (const row of shown.rows) {
      const isOwn = row.person === person;
      const dragged = (joint) => isOwn && joint === this.state.joint && this.drag?.xy;
      const points = row.xy.map((xy, joint) => dragged(joint) || xy).map((xy) => seen(xy) && this.onScreen(xy));
      const axes = row.axes.map((marks) => marks.map((xy) => this.onScreen(xy)));
      if (!points.some(Boolean) && !axes.length) continue;
      context.globalAlpha = isOwn ? 1 : 0.55;
      for (const [origin, ...ends] of axes) AXES.forEach((tint, axis) => lines(context, [[origin, ends[axis]]], tint, points.length ? 1.5 : 3));
      for (const part of this.about.parts.toReversed()) this.drawPart(context, part, row, points, isOwn);
      if (isOwn && points[this.state.joint]) circle(context, points[this.state.joint], 10, "#fff");
      const badge = points.some(Boolean) ? above(points.filter(Boolean)) : axes[0].at(-1);
      if (this.state.people.length > 1) this.drawBadge(context, row.person, badge, isOwn);
    }
  }

  /** The points of a hand or a face are drawn as large as there is room for. */
  drawPart(context, { first, count, anchor }, row, points, isOwn) {
    const { about, tints } = this;
    const limbs = about.limbs.filter(([a, b]) => a >= first && a < first + count && points[a] && points[b]);
    const lengths = limbs.map(([a, b]) => Math.hypot(points[a][0] - points[b][0], points[a][1] - points[b][1]));
    const room = lengths.sort((a, b) => a - b)[lengths.length >> 1] ?? Infinity;
    const small = first ? clamp(room / 6, anchor ? 1.8 : 0.8, 3) : 3;
    const tintOf = ([a, b]) => (tints[a] === tints[b] ? tints[a] : colour("text"));
    for (const tint of new Set(limbs.map(tintOf))) {
      const ends = limbs.filter((limb) => tintOf(limb) === tint).map(([a, b]) => [points[a], points[b]]);
      lines(context, ends, tint, first ? clamp(small * 0.7, 1, 2) : isOwn ? 2.5 : 1.5);
    }
    for (let joint = first; joint < first + count; joint++) {
      if (!points[joint]) continue;
      const radius = first || !isOwn || about.fine.includes(joint) ? small : 5;
      const isDoubtful = isOwn && row.confidence[joint] < about.doubtful;
      circle(context, points[joint], radius, isDoubtful && first ? colour("doubt") : tints[joint], !row.filled[joint]);
      if (isDoubtful && !first) circle(context, points[joint], radius + 4, colour("doubt"));
    }
  }

  /** The joint itself stays where it is saved, until the server says that the move is. */
  drawUnsaved(context) {
    const { shown } = this.state;
    context.setLineDash([3, 4]);
    for (const { action, fields: { index, person, joint, xy } } of this.saving.waiting) {
      if (action !== "move" || index !== shown.index) continue;
      const saved = shown.rows.find((row) => row.person === person)?.xy[joint];
      if (seen(saved)) lines(context, [[this.onScreen(saved), this.onScreen(xy)]], colour("unsaved"), 1.5);
      circle(context, this.onScreen(xy), 7, colour("unsaved"));
    }
    context.setLineDash([]);
  }

  drawBadge(context, person, [x, y], isOwn) {
    const centre = [x, Math.max(y, this.fit.top + 14)];
    context.globalAlpha = 1;
    circle(context, centre, 10, colour(isOwn ? "text" : "raised"), true);
    context.fillStyle = colour(isOwn ? "ground" : "text");
    context.fillText(person, centre[0], centre[1] + 0.5);
  }
}

/** A spot over the highest point, judged by the first five: a body's face and shoulders. */
function above(points) {
  const heights = points.slice(0, 5).map((point) => point[1]);
  const [x, y] = points.find((point) => point[1] === Math.min(...heights));
  return [x, y - (Math.max(...heights) - y + 12)];
}

/** With a dark edge, so that they show on any picture. */
function lines(context, ends, tint, width) {
  context.beginPath();
  for (const [from, to] of ends) {
    context.moveTo(...from);
    context.lineTo(...to);
  }
  Object.assign(context, { strokeStyle: "#0005", lineWidth: width + 1.5 }).stroke();
  Object.assign(context, { strokeStyle: tint, lineWidth: width }).stroke();
}

function circle(context, centre, radius, tint, isSolid) {
  Object.assign(context, { strokeStyle: tint, fillStyle: tint, lineWidth: Math.min(radius / 2, 2) }).beginPath();
  context.arc(...centre, radius, 0, 2 * Math.PI);
  if (isSolid) context.fill();
  else context.stroke();
}
