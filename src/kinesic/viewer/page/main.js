import { clamp, clock } from "./common.js";
import { Readout } from "./readout.js";
import { ask, askWithNumbers, Cache } from "./server.js";
import { Sound } from "./sound.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";

const $ = (id) => document.getElementById(id);
const AHEAD = 6;

function tell(text, isError = false) {
  Object.assign($("status"), { textContent: text, className: isError ? "error" : "" });
}
addEventListener("unhandledrejection", (event) => tell(event.reason.message, true));

const [about, numbers] = await askWithNumbers("about", Float64Array);
const count = numbers.length / 2;
const [times, frames] = [numbers.subarray(0, count), numbers.subarray(count)];
/** `index` is the frame that is asked for. `shown` is the picture on the stage, with that frame's own rows. */
const state = { index: 0, shown: null, person: about.people[0], joint: null, span: null, analysis: null };
let playing = null;
let isDue = false;
let lastEdit = Promise.resolve();

const rows = new Cache(async (block) => (await ask(`rows/${block}`)).json(), 16, refresh);
const pictures = new Cache(async (index) => {
  const response = await ask(`picture/${index}`);
  return response.status === 200 ? createImageBitmap(await response.blob()) : null;
}, 60, refresh);

const actions = {
  seek(index) {
    stop();
    state.index = clamp(index, 0, count - 1);
    timeline.reveal(times[state.index]);
    refresh();
  },
  pick(person) {
    Object.assign(state, { person, joint: null });
    $("person").value = person;
    refresh();
    return analyse();
  },
  choose(joint) {
    state.joint = joint;
    refresh();
  },
  mark(a, b) {
    state.span = [Math.min(a, b), Math.max(a, b)];
    refresh();
  },
  move(xy) {
    const own = state.shown?.rows.find((row) => row.person === state.person);
    if (!own || state.joint === null) return;
    own.xy[state.joint] = xy;
    edit("move", { person: state.person, index: state.shown.index, joint: state.joint, xy });
  },
};
const stage = new Stage($("stage"), about, state, actions);
const timeline = new Timeline($("timeline"), times, state, actions);
const readout = new Readout($("readout"), $("hint"), about, state, actions);

function refresh() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

function draw() {
  isDue = false;
  if (playing) advance();
  const { index } = state;
  // When pictures come slower than they are due, the latest that has come is shown.
  for (let at = index; at >= (playing ? Math.max(state.shown?.index ?? 0, index - 60) : index); at--) {
    const picture = !about.hasFootage ? null : at === index ? pictures.get(at) : pictures.answers.get(at);
    const people = rows.get(Math.floor(at / about.block))?.[at % about.block];
    if (picture === undefined || !people) continue;
    state.shown = { index: at, picture, rows: people };
    break;
  }
  if (state.shown?.index === index) {
    const last = Math.min(index + AHEAD, count - 1);
    for (let at = index + 1; about.hasFootage && at <= last; at++) pictures.get(at);
    rows.get(Math.floor(last / about.block));
  }
  $("time").value = clock(times[state.shown?.index ?? 0], 3);
  $("frame").value = state.shown ? `frame ${frames[state.shown.index]}` : "";
  for (const part of [timeline, stage, readout]) part.draw();
}

function advance() {
  const time = playing.from + ((performance.now() - playing.began) / 1000) * playing.pace;
  state.index = timeline.indexAtTime(time);
  timeline.reveal(time);
  playing.sound?.keepUp(time);
  if (state.index === count - 1) stop();
  refresh();
}

function play() {
  if (state.index === count - 1) state.index = 0;
  if (state.shown?.index > state.index) state.shown = null;
  const [from, pace] = [times[state.index], Number($("pace").value)];
  playing = { from, pace, began: performance.now(), sound: pace === 1 ? new Sound(about.sound, from) : null };
  $("play").ariaPressed = "true";
  refresh();
}

function stop() {
  playing?.sound?.stop();
  playing = null;
  $("play").ariaPressed = "false";
}

async function analyse() {
  const { person } = state;
  const [analysis, values] = await askWithNumbers(`person/${person}`, Float32Array);
  if (person === state.person) state.analysis = { ...analysis, values };
  $("doubt").disabled = !state.analysis?.tiers.doubtful.length;
  refresh();
}

function showEdits(edits) {
  $("undo").disabled = !edits;
  tell(edits ? `${edits} ${edits > 1 ? "corrections" : "correction"} saved in ${about.file}` : "");
}

/** Edits reach the server one by one, in the order in which they were made. */
function edit(action, fields = {}) {
  if (!about.joints.length) return;
  lastEdit = lastEdit.then(async () => {
    try {
      showEdits((await (await ask(action, fields)).json()).edits);
      await analyse();
    } catch (error) {
      tell(`Not saved: ${error.message}`, true);
    }
    rows.clear();
    refresh();
  });
}

function jumpToDoubt(isForwards) {
  const starts = (state.analysis?.tiers.doubtful ?? []).map(([start]) => timeline.indexAtTime(start));
  const index = isForwards ? starts.find((at) => at > state.index) : starts.findLast((at) => at < state.index);
  if (index === undefined) tell(`No doubtful stretch ${isForwards ? "after" : "before"} this frame`);
  else actions.seek(index);
}

function swap() {
  const [first, last] = state.span ?? [state.index, state.index];
  edit("swap", { person: state.person, first, last });
}

const step = (way) => (event) => actions.seek(state.index + way * (event.shiftKey ? 10 : 1));
const keys = {
  " ": () => (playing ? actions.seek(state.shown?.index ?? state.index) : play()),
  arrowleft: step(-1),
  arrowright: step(1),
  home: () => actions.seek(0),
  end: () => actions.seek(count - 1),
  n: () => jumpToDoubt(true),
  p: () => jumpToDoubt(false),
  "+": () => timeline.zoom(2),
  "=": () => timeline.zoom(2),
  "-": () => timeline.zoom(0.5),
  i: () => actions.mark(state.index, Math.max(state.span?.[1] ?? 0, state.index)),
  o: () => actions.mark(Math.min(state.span?.[0] ?? count, state.index), state.index),
  x: swap,
  z: () => edit("undo"),
  delete: () => actions.move(null),
  backspace: () => actions.move(null),
  escape: () => {
    state.span = null;
    actions.choose(null);
  },
};
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isOthers = event.altKey || ((event.ctrlKey || event.metaKey) && (key !== "z" || event.shiftKey));
  if (isOthers || !Object.hasOwn(keys, key)) return;
  if (key !== "escape") event.preventDefault();
  keys[key](event);
});
const buttons = { play: " ", back: "arrowleft", forward: "arrowright", doubt: "n", swap: "x", undo: "z" };
for (const [id, key] of Object.entries(buttons)) $(id).onclick = keys[key];
$("pace").onchange = () => playing && (stop(), play());
$("person").onchange = (event) => actions.pick(Number(event.target.value));
$("person").append(...about.people.map((person) => new Option(person)));
new ResizeObserver(refresh).observe($("stage"));

document.title = `${about.name} · kinesic`;
document.body.classList.toggle("editable", about.joints.length > 0);
$("name").textContent = about.name;
showEdits(about.edits);
await actions.pick(state.person);
document.body.dataset.ready = "";
