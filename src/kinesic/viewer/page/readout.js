import { sideOf, title } from "./common.js";

/** The list beside the picture: the readings, such as a head's angles, and each joint's confidence. */
export class Readout {
  constructor(list, hint, about, state, actions) {
    Object.assign(this, { hint, about, state });
    const add = (name, entry) => {
      const item = list.appendChild(document.createElement("li"));
      item.append(document.createElement("span"), document.createElement("span"));
      item.firstChild.textContent = name.length > 1 ? title(name) : name;
      item.style.setProperty("--dot", sideOf(name, "text"));
      return { item, unit: "", decimals: 2, ...entry };
    };
    const readings = about.readings.map((reading) => add(reading.name, { ...reading, read: (row) => row.readings[reading.name] }));
    const joints = about.joints.map((name, joint) => add(name, { joint, doubtful: about.doubtful, read: (row) => row.confidence[joint] }));
    for (const { item, joint } of joints) {
      item.className = "joint";
      item.onclick = () => actions.choose(joint === state.joint ? null : joint);
    }
    this.entries = [...readings, ...joints];
  }

  draw() {
    const { shown, person, joint: chosen } = this.state;
    const row = shown?.rows.find((own) => own.person === person);
    for (const { item, read, unit, decimals, doubtful, joint } of this.entries) {
      const value = row ? read(row) : null;
      item.lastChild.textContent = value === null ? "not seen" : value.toFixed(decimals).replace("-", "−") + unit;
      item.classList.toggle("doubtful", value !== null && value < doubtful);
      item.classList.toggle("chosen", joint === chosen);
    }
    if (!this.about.joints.length) this.hint.textContent = "This is the head's direction, not gaze.";
    else if (chosen === null) this.hint.textContent = "Drag a joint to correct it.";
    else this.hint.textContent = row?.confidence[chosen] == null ? "Click the picture to place it." : "Drag it, or press Delete to empty it.";
  }
}
