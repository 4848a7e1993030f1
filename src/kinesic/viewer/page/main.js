import { $, clamp, clock, tell, title } from "./common.js";
import { Editing } from "./editing.js";
import { bindKeys } from "./keys.js";
import { Readout } from "./readout.js";
import { Saving } from "./saving.js";
import { ask, askWithNumbers, Cache, Unreachable } from "./server.js";
import { Sound } from "./sound.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";

const AHEAD = 6;
const PLACE = "place before a restart";

addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Unreachable && $("name").textContent) event.preventDefault();
  else tell(event.reason.message, true);
});

const [about, numbers] = await askWithNumbers("about", Float64Array);
const count = numbers.length / 2;
const [times, frames] = [numbers.subarray(0, count), numbers.subarray(count)];
/** `index` is the frame that is asked for. `shown` is the picture on the stage, with that frame's own rows. */
const state = { index: 0, shown: null, people: [], person: null, joint: null, span: null, group: about.groups[0], curves: null, tiers: null, loudness: null, isPlaying: false };
let playing = null;
let isDue = false;
let [analysing, isAnalysed] = [null, false];

const loadRows = async (block) => (await ask(`rows/${block}`)).json();
const loadPicture = (query) => async (index) => {
  const response = await ask(`picture/${index}${query}`);
  return response.status === 200 ? createImageBitmap(await response.blob()) : null;
};
const rows = new Cache(loadRows, 32, refresh);
const pictures = new Cache(loadPicture(""), 60, refresh);
const wholePictures = new Cache(loadPicture("?whole"), 3, refresh);

const actions = {
  seek(index, reveals = true) {
    stop();
    state.index = clamp(index, 0, count - 1);
    if (reveals) timeline.reveal(times[state.index]);
    refresh();
  },
  pick(person) {
    if (person !== state.person) Object.assign(state, { person, joint: null, curves: null, tiers: null });
    const others = state.people.filter((own) => own !== person);
    offer($("person"), state.people, person);
    offer($("other"), others, Number($("other").value));
    for (const line of document.querySelectorAll(".other")) line.hidden = !others.length;
    refresh();
    return analyse();
  },
  choose(joint) {
    state.joint = joint;
    readout.reveal();
    refresh();
  },
  mark(a, b) {
    state.span = [Math.min(a, b), Math.max(a, b)];
    refresh();
  },
  unmark() {
    state.span = null;
    refresh();
  },
  move: (xy, index) => editing.move(xy, index),
  showCurves(group) {
    $("curves").value = state.group = group;
    analyse();
  },
  jumpToDoubt(isForwards) {
    if (!state.tiers) return tell("The doubtful stretches are still being looked for");
    const starts = state.tiers.get("doubtful").map(([start]) => timeline.indexAtTime(start));
    const index = isForwards ? starts.find((at) => at > state.index) : starts.findLast((at) => at < state.index);
    if (index === undefined) tell(`No doubtful stretch ${isForwards ? "after" : "before"} this frame`);
    else actions.seek(index);
  },
  playOrPause: () => (playing ? actions.seek(state.shown?.index ?? state.index) : play()),
  muteOrNot() {
    $("mute").ariaPressed = String($("mute").ariaPressed !== "true");
    playAnew();
  },
  refresh,
};
const saving = new Saving(about, {
  refresh,
  async changed({ people }) {
    const block = Math.floor(state.index / about.block);
    rows.clear([[block, await loadRows(block)]]);
    state.people = people;
    takeFrame();
    actions.pick(people.includes(state.person) ? state.person : people[0]);
  },
  done({ said, index, person, joint }, isLast) {
    tell(said);
    if (!isLast || stage.drag) return;
    if (index !== null) actions.seek(index);
    if (person !== state.person && state.people.includes(person)) actions.pick(person);
    if (joint !== null) actions.choose(joint);
  },
  restarted() {
    const { index, person, joint, span, group } = state;
    sessionStorage.setItem(PLACE, JSON.stringify({ count, joints: about.joints.length, index, person, joint, span, group }));
    location.reload();
  },
});
const stage = new Stage($("stage"), about, state, actions, saving);
const timeline = new Timeline($("timeline"), about, times, state, actions);
const readout = new Readout($("readout"), $("hint"), about, state, actions);
const editing = new Editing(about, frames, state, actions, saving, timeline);

function offer(select, people, chosen) {
  if (String([...select.options].map((option) => option.value)) !== String(people)) {
    select.replaceChildren(...people.map((person) => new Option(person)));
  }
  if (people.includes(chosen)) select.value = chosen;
}

function refresh() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

function draw() {
  isDue = false;
  if (playing) advance();
  takeFrame();
  $("time").value = clock(times[state.shown?.index ?? 0], 3);
  $("frame").value = state.shown ? `frame ${frames[state.shown.index]}` : "";
  for (const part of [timeline, stage, readout, editing]) part.draw();
}

function takeFrame() {
  const { index } = state;
  // When pictures come slower than they are due, the latest that has come is shown.
  for (let at = index; at >= (playing ? Math.max(state.shown?.index ?? 0, index - 60) : index); at--) {
    const picture = !about.hasFootage ? null : at === index ? pictures.get(at) : pictures.answers.get(at);
    const people = rows.get(Math.floor(at / about.block))?.[at % about.block];
    if (picture === undefined || !people) continue;
    const whole = about.isReduced && stage.magnification > 1 && !playing && wholePictures.get(at);
    state.shown = { index: at, picture: whole || picture, rows: people };
    break;
  }
  if (state.shown?.index === index) {
    const last = Math.min(index + AHEAD, count - 1);
    for (let at = index + 1; about.hasFootage && at <= last; at++) pictures.get(at);
    rows.get(Math.floor(last / about.block));
  }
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
  const sound = pace === 1 && $("mute").ariaPressed !== "true" ? new Sound(about.sound, from) : null;
  playing = { from, pace, sound, began: performance.now() };
  $("play").ariaPressed = String((state.isPlaying = true));
  refresh();
}

function stop() {
  playing?.sound?.stop();
  playing = null;
  $("play").ariaPressed = String((state.isPlaying = false));
}

function playAnew() {
  if (!playing) return;
  stop();
  play();
}

/** One analysis at a time, of the latest state. Curves come first, since tiers take longer. */
function analyse() {
  isAnalysed = false;
  return (analysing ??= analyseLatest().finally(() => (analysing = null)));
}

async function analyseLatest() {
  while (!isAnalysed) {
    isAnalysed = true;
    const { person, group } = state;
    try {
      const [lines, values] = await askWithNumbers(`curves/${person}/${group}`, Float32Array);
      if (!isAnalysed) continue;
      state.curves = { group, lines, values };
      document.body.dataset.curves = group;
      refresh();
      const tiers = new Map(await (await ask(`tiers/${person}`)).json());
      if (person !== state.person) continue;
      state.tiers = tiers;
      $("doubt").disabled = !tiers.get("doubtful").length;
      refresh();
    } catch (error) {
      // The person may have been merged or deleted meanwhile.
      if (isAnalysed && !saving.waiting.length) throw error;
    }
  }
}

/** The tracks may be other ones after a restart, in which case the page starts afresh. */
function placeBeforeRestart() {
  const place = JSON.parse(sessionStorage.getItem(PLACE));
  sessionStorage.removeItem(PLACE);
  const fits = place?.count === count && place.joints === about.joints.length && about.saved.people.includes(place.person) && about.groups.includes(place.group);
  return fits ? place : { index: 0, person: about.saved.people[0], joint: null, span: null, group: about.groups[0] };
}

bindKeys({ about, state, actions, editing, stage, timeline });
$("pace").onchange = playAnew;
$("person").onchange = (event) => actions.pick(Number(event.target.value));
$("curves").onchange = (event) => actions.showCurves(event.target.value);
$("curves").append(...about.groups.map((group) => new Option(title(group), group)));
for (const id of ["stage", "timeline"]) new ResizeObserver(refresh).observe($(id));

document.title = `${about.name} · kinesic`;
document.body.classList.toggle("editable", about.joints.length > 0);
$("name").textContent = about.name;
const { index, person, joint, span, group } = placeBeforeRestart();
Object.assign(state, { people: about.saved.people, person, joint, span, group });
$("curves").value = group;
actions.seek(index);
takeFrame();
await actions.pick(person);
document.body.dataset.ready = "";

const loudness = new Float32Array(await (await ask("loudness")).arrayBuffer());
state.loudness = loudness.length ? loudness : null;
$("mute").hidden = !loudness.length;
document.body.dataset.sound = String(loudness.length > 0);
refresh();
