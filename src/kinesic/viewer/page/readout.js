import { seen, sideOf, title } from "./common.js";

/** The list beside the picture: each joint's confidence, and readings such as a head's angles. */
export class Readout {
  entries = [];

  constructor(list, hint, about, state, actions) {
    Object.assign(this, { hint, about, state });
    about.parts.forEach(({ name, first, count }, at) => {
      const joints = [...about.joints.keys()].slice(first, first + count);
      const read = (row) => mean(joints.map((joint) => row.confidence[joint]));
      // A hand or a face is one line, until it is opened.
      const parent = at ? append(list, "details") : list;
      if (at) this.add(append(parent, "summary"), name, { doubtful: about.doubtful, read });
      const items = append(parent, "ul");
      for (const joint of joints) {
        const item = Object.assign(append(items, "li"), { className: "joint" });
        item.onclick = () => actions.choose(joint === state.joint ? null : joint);
        this.add(item, about.joints[joint], { joint, doubtful: about.doubtful, read: (row) => row.confidence[joint] });
      }
    });
    const items = Object.assign(append(list, "ul"), { className: "readings" });
    for (const reading of about.readings) {
      this.add(append(items, "li"), reading.name, { ...reading, read: (row) => row.readings[reading.name] });
    }
  }

  add(item, name, entry) {
    append(item, "span").textContent = name.length > 1 ? title(name) : name;
    append(item, "span");
    item.style.setProperty("--dot", sideOf(name, "text"));
    this.entries.push({ item, unit: "", decimals: 2, ...entry });
  }

  reveal() {
    const item = this.entries.find((entry) => entry.joint === this.state.joint)?.item;
    item?.closest("details")?.setAttribute("open", "");
    item?.scrollIntoView({ block: "nearest" });
  }

  draw() {
    const { shown, person, joint: chosen } = this.state;
    const row = shown?.rows.find((own) => own.person === person);
    for (const { item, read, unit, decimals, doubtful, joint } of this.entries) {
      const value = row ? read(row) : null;
      const text = value === null ? "not seen" : value.toFixed(decimals).replace("-", "−") + unit;
      if (item.lastChild.textContent !== text) item.lastChild.textContent = text;
      item.classList.toggle("doubtful", value !== null && value < doubtful);
      item.classList.toggle("chosen", joint === chosen);
    }
    if (!this.about.joints.length) this.hint.textContent = "This is the head's direction, not gaze.";
    else if (chosen === null) this.hint.textContent = "Drag a joint to correct it, or click its name.";
    else if (!seen(row?.xy[chosen])) this.hint.textContent = "Click the picture to place it.";
    else this.hint.textContent = "Drag it, or nudge it with WASD. Then F follows it from here.";
  }
}

const append = (parent, tag) => parent.appendChild(document.createElement(tag));

function mean(values) {
  const known = values.filter((value) => value !== null);
  return known.length ? known.reduce((sum, value) => sum + value) / known.length : null;
}
