import { clamp, colour, freshContext, sideOf } from "./common.js";

const GRIP = 12;
const AXES = ["#ff5a4e", "#46e65a", "#5a9bff"];
const seen = (point) => point?.[0] != null;

/** The picture with its skeletons or axes, and the pointer's work on them. */
export class Stage {
  constructor(canvas, about, state, actions) {
    Object.assign(this, { canvas, about, state, actions });
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointermove = (event) => this.hover(event);
    canvas.onpointerup = () => this.release();
    canvas.onpointercancel = () => (this.drag = null);
  }

  get fit() {
    const [width, height] = this.about.size;
    const zoom = Math.min(this.canvas.clientWidth / width, this.canvas.clientHeight / height);
    const left = (this.canvas.clientWidth - zoom * width) / 2;
    return { zoom, left, top: (this.canvas.clientHeight - zoom * height) / 2, width, height };
  }

  onScreen([x, y]) {
    const { zoom, left, top } = this.fit;
    return [left + (x + 0.5) * zoom, top + (y + 0.5) * zoom];
  }

  inPicture({ offsetX, offsetY }) {
    const { zoom, left, top, width, height } = this.fit;
    return [clamp((offsetX - left) / zoom - 0.5, 0, width - 1), clamp((offsetY - top) / zoom - 0.5, 0, height - 1)];
  }

  nearest(event) {
    let best = { distance: Infinity };
    for (const row of this.state.shown?.rows ?? []) {
      [...row.xy, ...row.axes.flat()].forEach((point, joint) => {
        if (!seen(point)) return;
        const [x, y] = this.onScreen(point);
        const distance = Math.hypot(x - event.offsetX, y - event.offsetY);
        if (distance < best.distance) best = { distance, person: row.person, joint };
      });
    }
    return { ...best, isGrip: best.distance < GRIP && best.person === this.state.person && best.joint < this.about.joints.length };
  }

  press(event) {
    const { state, actions } = this;
    if (event.button || !state.shown) return;
    const near = this.nearest(event);
    const own = state.shown.rows.find((row) => row.person === state.person);
    const isPlacing = own && state.joint !== null && !seen(own.xy[state.joint]);
    if (isPlacing || near.isGrip) {
      actions.seek(state.shown.index);
      actions.choose(isPlacing ? state.joint : near.joint);
      this.drag = { from: event, xy: isPlacing ? this.inPicture(event) : null };
      this.canvas.setPointerCapture(event.pointerId);
    } else if (near.person !== undefined && near.person !== state.person) actions.pick(near.person);
    else actions.choose(null);
  }

  hover(event) {
    const { drag } = this;
    if (!drag) {
      const near = this.nearest(event);
      const isOther = near.person !== undefined && near.person !== this.state.person;
      this.canvas.style.cursor = near.isGrip ? "grab" : isOther ? "pointer" : "";
    } else if (drag.xy || Math.hypot(event.x - drag.from.x, event.y - drag.from.y) > 2) {
      drag.xy = this.inPicture(event);
      this.draw();
    }
  }

  release() {
    if (this.drag?.xy) this.actions.move(this.drag.xy);
    this.drag = null;
  }

  draw() {
    const context = freshContext(this.canvas);
    const { shown, person } = this.state;
    if (!shown) return;
    const { zoom, left, top, width, height } = this.fit;
    context.fillStyle = "#000";
    context.fillRect(left, top, width * zoom, height * zoom);
    context.imageSmoothingQuality = "high";
    if (shown.picture) context.drawImage(shown.picture, left, top, width * zoom, height * zoom);
    Object.assign(context, { lineCap: "round", textAlign: "center", shadowColor: "#000a", shadowBlur: 3 });
    for (const row of shown.rows) {
      const isOwn = row.person === person;
      const dragged = (joint) => isOwn && joint === this.state.joint && this.drag?.xy;
      const points = row.xy.map((xy, joint) => dragged(joint) || xy).map((xy) => seen(xy) && this.onScreen(xy));
      const axes = row.axes.map((marks) => marks.map((xy) => this.onScreen(xy)));
      if (!points.some(Boolean) && !axes.length) continue;
      context.globalAlpha = isOwn ? 1 : 0.55;
      this.drawPoints(context, row, points, isOwn);
      for (const [origin, ...ends] of axes) AXES.forEach((tint, axis) => line(context, origin, ends[axis], tint, 3));
      const badge = points.some(Boolean) ? above(points.filter(Boolean)) : axes[0].at(-1);
      if (this.about.people.length > 1) this.drawBadge(context, row.person, badge, isOwn);
    }
  }

  drawPoints(context, row, points, isOwn) {
    const tints = this.about.joints.map((name) => sideOf(name, "text"));
    for (const [a, b] of this.about.limbs) {
      const tint = tints[a] === tints[b] ? tints[a] : colour("text");
      if (points[a] && points[b]) line(context, points[a], points[b], tint, isOwn ? 2.5 : 1.5);
    }
    points.forEach((point, joint) => {
      if (!point) return;
      const radius = this.about.fine.includes(joint) || !isOwn ? 3 : 5;
      circle(context, point, radius, tints[joint], !row.filled[joint]);
      if (isOwn && joint === this.state.joint) circle(context, point, radius + 5, "#fff");
      else if (isOwn && row.confidence[joint] < this.about.doubtful) circle(context, point, radius + 4, colour("doubt"));
    });
  }

  drawBadge(context, person, [x, y], isOwn) {
    const centre = [x, Math.max(y, this.fit.top + 14)];
    context.globalAlpha = 1;
    circle(context, centre, 10, colour(isOwn ? "text" : "raised"), true);
    Object.assign(context, { fillStyle: colour(isOwn ? "ground" : "text"), shadowBlur: 0 });
    context.fillText(person, centre[0], centre[1] + 0.5);
    context.shadowBlur = 3;
  }
}

/** A spot over the highest point, judged by the first five: a body's face and shoulders. */
function above(points) {
  const heights = points.slice(0, 5).map((point) => point[1]);
  const [x, y] = points.find((point) => point[1] === Math.min(...heights));
  return [x, y - (Math.max(...heights) - y + 12)];
}

function line(context, from, to, strokeStyle, lineWidth) {
  Object.assign(context, { strokeStyle, lineWidth }).beginPath();
  context.moveTo(...from);
  context.lineTo(...to);
  context.stroke();
}

function circle(context, centre, radius, tint, isSolid) {
  Object.assign(context, { strokeStyle: tint, fillStyle: tint, lineWidth: 2 }).beginPath();
  context.arc(...centre, radius, 0, 2 * Math.PI);
  if (isSolid) context.fill();
  else context.stroke();
}
