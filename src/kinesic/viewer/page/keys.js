import { $ } from "./common.js";

/** Binds keys and buttons. Each command gets the event, since Shift gives most a second sense. */
export function bindKeys({ about, state, actions, editing, stage, timeline }) {
  const step = (way) => (event) => actions.seek(state.index + way * (event.shiftKey ? 10 : 1));
  const nudge = (x, y) => (event) => editing.nudge(...[x, y].map((way) => way * (event.shiftKey ? 10 : 1)));
  const wrist = (side) => () => about.joints.includes(`${side}_wrist`) && actions.choose(about.joints.indexOf(`${side}_wrist`));
  const nextJoint = (way) => (event) => {
    const stops = event.shiftKey ? about.parts.map((part) => part.first) : [...about.joints.keys()];
    const next = way > 0 ? stops.find((joint) => joint > (state.joint ?? -1)) : stops.findLast((joint) => joint < state.joint);
    actions.choose(next ?? stops.at(way > 0 ? 0 : -1));
  };
  const looking = {
    arrowleft: step(-1),
    arrowright: step(1),
    home: () => actions.seek(0),
    end: () => actions.seek(Infinity),
    n: () => actions.jumpToDoubt(true),
    p: () => actions.jumpToDoubt(false),
    "+": () => timeline.zoom(2),
    "=": () => timeline.zoom(2),
    "-": () => timeline.zoom(0.5),
    v: (event) => stage.zoom(event.shiftKey ? 0.5 : 2),
    0: () => stage.zoom(0),
    i: () => actions.mark(state.index, Math.max(state.span?.[1] ?? 0, state.index)),
    o: () => actions.mark(Math.min(state.span?.[0] ?? Infinity, state.index), state.index),
    escape: () => {
      if (document.querySelector(":popover-open")) return;
      actions.unmark();
      actions.choose(null);
    },
  };
  const switching = {
    " ": actions.playOrPause,
    m: actions.muteOrNot,
    c: (event) => actions.showCurves(about.groups.at((about.groups.indexOf(state.group) + (event.shiftKey ? -1 : 1)) % about.groups.length)),
    t: () => document.body.classList.toggle("tall"),
  };
  const choosing = {
    l: wrist("left"),
    r: wrist("right"),
    j: nextJoint(1),
    k: nextJoint(-1),
    w: nudge(0, -1),
    a: nudge(-1, 0),
    s: nudge(0, 1),
    d: nudge(1, 0),
  };
  const changing = {
    f: (event) => editing.follow(event.shiftKey),
    b: () => editing.bridge(),
    x: (event) => editing.swap(event.shiftKey),
    delete: (event) => editing.empty(event.shiftKey),
    backspace: (event) => editing.empty(event.shiftKey),
    z: (event) => editing.history(event.shiftKey ? "redo" : "undo"),
    y: () => editing.history("redo"),
  };
  const keys = { ...looking, ...switching, ...(about.joints.length ? { ...choosing, ...changing } : {}) };

  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const isOthers = event.altKey || ((event.ctrlKey || event.metaKey) && !["z", "y"].includes(key));
    if (isOthers || !Object.hasOwn(keys, key)) return;
    if (key !== "escape") event.preventDefault();
    // A held key would undo a day's work in seconds.
    if (!(event.repeat && (key in changing || key in switching))) keys[key](event);
  });
  const buttons = { play: " ", mute: "m", back: "arrowleft", forward: "arrowright", doubt: "n", fit: "0", follow: "f", bridge: "b", empty: "delete", swap: "x", undo: "z", redo: "y" };
  for (const [id, key] of Object.entries(buttons)) $(id).onclick = keys[key];
  for (const action of ["merge", "split", "exchange", "delete"]) $(action).onclick = () => editing.editPeople(action);
  $("span").onclick = actions.unmark;
}
