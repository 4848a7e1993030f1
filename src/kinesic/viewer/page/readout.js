import { sideOf, title } from "./common.js";

const HEAD_VALUES = ["Yaw", "Pitch", "Roll", "x", "y", "z", "Confidence"];

/** The list beside the picture: each joint's confidence, or the head's pose. */
export class Readout {
  constructor(list, hint, about, state, actions) {
    Object.assign(this, { hint, about, state, isBody: about.kind === "body" });
    this.items = (this.isBody ? about.joints : HEAD_VALUES).map((name, joint) => {
      const item = list.appendChild(document.createElement("li"));
      item.append(document.createElement("span"), document.createElement("span"));
      item.firstChild.textContent = this.isBody ? title(name) : name;
      item.style.setProperty("--dot", sideOf(name, "text"));
      if (this.isBody) item.onclick = () => actions.choose(joint === state.joint ? null : joint);
      return item;
    });
  }

  draw() {
    const { shown, person, joint } = this.state;
    const row = shown?.rows.find((own) => own.person === person);
    const values = !row ? [] : this.isBody ? row.confidence : [...row.angles, ...row.position, row.confidence];
    this.items.forEach((item, at) => {
      const value = values[at] ?? null;
      const [decimals, unit] = this.isBody || at === 6 ? [2, ""] : at < 3 ? [1, "°"] : [0, " mm"];
      item.lastChild.textContent = value === null ? "not seen" : value.toFixed(decimals).replace("-", "−") + unit;
      item.classList.toggle("doubtful", !unit && value !== null && value < this.about.doubtful);
      item.classList.toggle("chosen", at === joint);
    });
    if (!this.isBody) this.hint.textContent = "This is the head's direction, not gaze.";
    else if (joint === null) this.hint.textContent = "Drag a joint to correct it.";
    else this.hint.textContent = values[joint] == null ? "Click the picture to place it." : "Drag it, or press Delete to empty it.";
  }
}
