import { $, clamp, seen, tell } from "./common.js";

/** Turns what is chosen and marked into edits. */
export class Editing {
  constructor(about, frames, state, actions, saving, timeline) {
    Object.assign(this, { about, frames, state, actions, saving, timeline });
  }

  /** The frame that the user sees. When stopped, its picture may still be on its way. */
  get index() {
    return this.state.isPlaying ? (this.state.shown?.index ?? this.state.index) : this.state.index;
  }

  move(xy, index) {
    const { person, joint } = this.state;
    this.saving.send("move", { person, index, joint, xy });
  }

  nudge(across, down) {
    const { state, about, index } = this;
    const { person, joint } = state;
    if (!this.hasJoint() || state.shown?.index !== index) return;
    this.actions.seek(index);
    const isOwn = ({ action, fields }) => action === "move" && fields.index === index && fields.person === person && fields.joint === joint;
    const row = state.shown.rows.find((own) => own.person === person);
    const neighbours = about.limbs.filter((limb) => limb.includes(joint)).flat().sort((a, b) => a - b);
    // A joint that is not seen starts from one that it is joined to.
    const known = [this.saving.waiting.findLast(isOwn)?.fields.xy, ...[joint, ...neighbours].map((own) => row?.xy[own])];
    const [x, y] = known.find(seen) ?? about.size.map((side) => side / 2);
    const xy = [clamp(x + across, 0, about.size[0] - 1), clamp(y + down, 0, about.size[1] - 1)];
    this.saving.hold({ person, index, joint, xy });
    this.actions.choose(joint);
  }

  follow(back) {
    const { state: { person, joint, span }, index } = this;
    const [first, last] = span ?? [];
    const end = back ? (first < index && index <= last ? first : null) : first <= index && index < last ? last : null;
    if (!this.hasJoint()) return;
    this.actions.seek(index);
    this.saving.send("follow", { person, joint, index, back, end });
  }

  bridge() {
    if (this.hasJoint()) this.onSpan("bridge", { joint: this.state.joint });
  }

  empty(part) {
    if (this.hasJoint()) this.onSpan("empty", { joint: this.state.joint, part });
  }

  swap(isJointOnly) {
    if (!isJointOnly || this.hasJoint()) this.onSpan("swap", { joint: isJointOnly ? this.state.joint : null });
  }

  /** Without a span, people are split and exchanged from here on, and merged and deleted wholly. */
  editPeople(action) {
    const first = ["split", "exchange"].includes(action) ? this.index : 0;
    $("people-tools").hidePopover();
    this.onSpan(action, { other: Number($("other").value) }, [first, this.frames.length - 1]);
  }

  history(action) {
    if (this.saving.saved[action] || this.saving.waiting.length) this.saving.send(action);
    else tell(`There is nothing to ${action}`);
  }

  hasJoint() {
    if (this.state.joint === null) tell("Choose a joint first: click it, or press L, R or J", true);
    return this.state.joint !== null;
  }

  /** A span that is out of sight may have been forgotten, so it is shown, and not yet changed. */
  onSpan(action, fields, otherwise = [this.index, this.index]) {
    const { span, person } = this.state;
    if (span && !this.timeline.shows(...span)) {
      this.actions.seek(span[0]);
      return tell(`Nothing was changed, since ${this.spanName} were marked out of sight. Do it again for them, or press Esc.`, true);
    }
    const [first, last] = span ?? otherwise;
    this.saving.send(action, { person, first, last, ...fields });
  }

  get spanName() {
    return this.state.span && `frames ${this.state.span.map((index) => this.frames[index]).join(" to ")}`;
  }

  draw() {
    const { spanName } = this;
    Object.assign($("span"), { hidden: !spanName, textContent: `F${spanName?.slice(1)} ✕` });
    const scopes = { onwards: `from frame ${this.frames[this.index]} on`, wholly: "in all frames" };
    for (const scope of $("people-tools").querySelectorAll("i")) {
      scope.textContent = spanName ? `in ${spanName}` : scopes[scope.className];
    }
  }
}
