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
/** `place` is where we want to be. `shown` is the picture on the stage, with that frame's own rows. */
const state = { place: 0, shown: null, person: about.people[0], joint: null, span: null, analysis: null };
let playing = null;
let isDue = false;
let lastEdit = Promise.resolve();

const rows = new Cache(async (block) => (await ask(`rows/${block}`)).json(), 16, refresh);
const pictures = new Cache(async (place) => {
  const response = await ask(`picture/${place}`);
  return response.status === 200 ? createImageBitmap(await response.blob()) : null;
}, 60, refresh);

const actions = {
  seek(place) {
    stop();
    state.place = clamp(place, 0, count - 1);
    timeline.reveal(times[state.place]);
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
    edit("move", { person: state.person, place: state.shown.place, joint: state.joint, xy });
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
  const { place } = state;
  // When pictures come slower than they are due, the latest that has come is shown.
  for (let at = place; at >= (playing ? Math.max(state.shown?.place ?? 0, place - 60) : place); at--) {
    const picture = !about.hasFootage ? null : at === place ? pictures.get(at) : pictures.answers.get(at);
    const people = rows.get(Math.floor(at / about.block))?.[at % about.block];
    if (picture === undefined || !people) continue;
    state.shown = { place: at, picture, rows: people };
    break;
  }
  if (state.shown?.place === place) {
    const last = Math.min(place + AHEAD, count - 1);
    for (let at = place + 1; about.hasFootage && at <= last; at++) pictures.get(at);
    rows.get(Math.floor(last / about.block));
  }
  $("time").value = clock(times[state.shown?.place ?? 0], 3);
  $("frame").value = state.shown ? `frame ${frames[state.shown.place]}` : "";
  for (const part of [timeline, stage, readout]) part.draw();
}

function advance() {
  const time = playing.from + ((performance.now() - playing.began) / 1000) * playing.pace;
  state.place = timeline.placeOf(time);
  timeline.reveal(time);
  playing.sound?.keepUp(time);
  if (state.place === count - 1) stop();
  refresh();
}

function play() {
  if (state.place === count - 1) state.place = 0;
  if (state.shown?.place > state.place) state.shown = null;
  const [from, pace] = [times[state.place], Number($("pace").value)];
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
  if (about.kind !== "body") return;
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
  const starts = (state.analysis?.tiers.doubtful ?? []).map(([start]) => timeline.placeOf(start));
  const place = isForwards ? starts.find((at) => at > state.place) : starts.findLast((at) => at < state.place);
  if (place === undefined) tell(`No doubtful stretch ${isForwards ? "after" : "before"} this frame`);
  else actions.seek(place);
}

function swap() {
  const [first, last] = state.span ?? [state.place, state.place];
  edit("swap", { person: state.person, first, last });
}

const step = (way) => (event) => actions.seek(state.place + way * (event.shiftKey ? 10 : 1));
const keys = {
  " ": () => (playing ? actions.seek(state.shown?.place ?? state.place) : play()),
  arrowleft: step(-1),
  arrowright: step(1),
  home: () => actions.seek(0),
  end: () => actions.seek(count - 1),
  n: () => jumpToDoubt(true),
  p: () => jumpToDoubt(false),
  "+": () => timeline.zoom(2),
  "=": () => timeline.zoom(2),
  "-": () => timeline.zoom(0.5),
  i: () => actions.mark(state.place, Math.max(state.span?.[1] ?? 0, state.place)),
  o: () => actions.mark(Math.min(state.span?.[0] ?? count, state.place), state.place),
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
document.body.className = about.kind;
$("name").textContent = about.name;
showEdits(about.edits);
await actions.pick(state.person);
document.body.dataset.ready = "";
