
// The player: where the reader is in the run, and the panels that say it in words.
// A run's own words reach the page through textContent only.

const HEARTBEATS = 1, RETRANSMISSIONS = 2;
const messages = new Map(film.flights.map((m) => [m.number, m]));
const layerOf = (module) => module.replace(/\[[^\]]*]/g, "");

const player = {
  chatter: film.subject, // that is shown
  off: new Set(), // layers
  stops: [],
  position: 0, // before the first stop, where the whole run is drawn; or at one, counted from 1
  lit: false,
  timer: null,
  get step() { return this.position > 0 ? this.stops[this.position - 1].step : null; },
};

const on = (layers) => !layers || layers.some((layer) => !player.off.has(layer));
const visible = (message) => !(message.chatter & ~player.chatter) && on([message.layer]);
const clip = (text, most) => (text.length > most ? `${[...text].slice(0, most - 3).join("")}...` : text);

function element(tag, text, className) {
  const e = document.createElement(tag);
  e.textContent = text;
  if (className) e.className = className;
  return e;
}

// The state of every process, which is wound forwards and back through the steps.
const state = {
  rows: new Map(), // by module and name
  faults: film.faults,
  next: film.from,

  row(change) {
    const key = `${change.module}\n${change.name}`;
    if (!this.rows.has(key)) {
      this.rows.set(key, { module: change.module, name: change.name, layer: layerOf(change.module), values: [], constant: true });
    }
    return this.rows.get(key);
  },

  apply(change, at) {
    const row = this.row(change);
    change.was = row.values[at] ?? "";
    row.values[at] = change.value;
    row.constant &&= change.was === "";
  },

  windTo(last) {
    for (; this.next <= last; this.next++) {
      const s = stepAt(this.next);
      s.changes?.forEach((change) => this.apply(change, s.at));
      s.faultBefore = this.faults[s.at];
      if (s.kind === "crash") this.faults[s.at] = s.label === "turns liar" ? "lies" : "down";
      if (s.kind === "recover") this.faults[s.at] = "";
    }
    for (; this.next > last + 1; this.next--) {
      const s = stepAt(this.next - 1);
      s.changes?.forEach((change) => (this.row(change).values[s.at] = change.was));
      if (s.at >= 0) this.faults[s.at] = s.faultBefore;
    }
  },
};

const lastStep = film.from + film.steps.length - 1;
const started = film.from + film.steps.findLastIndex((s) => s.kind === "start");
film.before.forEach((changes, at) => changes?.forEach((change) => state.apply(change, at)));
state.windTo(lastStep);
const rows = [...state.rows.values()].sort((a, b) => a.constant - b.constant || film.layers.indexOf(b.layer) - film.layers.indexOf(a.layer));

// The columns stay where they are, whatever they hold.
const margin = Math.min(24, rows.reduce((most, row) => Math.max(most, row.module.length + row.name.length), 8)) + 3;
$("variables").style.setProperty("--margin", `${margin}ch`);
$("variables").style.minWidth = `calc(${margin}ch + ${film.processes.length * 7}rem)`;

function showVariables(step) {
  state.windTo(Math.max(step ?? -1, started));
  const here = step === null || stepAt(step).kind === "start" ? {} : stepAt(step);
  const changed = new Map((here.changes ?? []).map((change) => [state.row(change), change]));
  const head = document.createElement("thead"), body = document.createElement("tbody");
  head.insertRow().append(element("th", "Variables"), ...film.processes.map((name, q) =>
    element("th", state.faults[q] ? `${name} (${state.faults[q]})` : name, state.faults[q] && "down")));
  for (const row of rows) {
    if (!on([row.layer]) || !row.values.some(Boolean)) continue;
    const line = body.appendChild(element("tr", "", row.constant && "constant"));
    line.append(element("th", `${row.module}.${row.name}`));
    film.processes.forEach((_, q) => {
      const cell = line.appendChild(element("td", row.values[q] ?? "", state.faults[q] && "down"));
      if (q === here.at && changed.has(row)) {
        const { was } = changed.get(row);
        cell.className = "changed";
        cell.dataset.was = was && `was ${clip(was, 60)}`;
      }
    });
  }
  $("variables").replaceChildren(head, body);
}

// since gives the steps that the reader has just passed: the last of them, and those hidden before it.
function since() {
  const { position, stops, step } = player;
  const first = position > 1 ? stops[position - 2].step + 1 : film.from;
  return film.steps.slice(first - film.from, (position === stops.length ? lastStep : step) + 1 - film.from);
}

function showStep(step) {
  if (step === null) {
    $("step").replaceChildren(element("p", "The whole run."), "Step forward to follow it, or click an event.");
    return;
  }
  const s = stepAt(step), list = document.createElement("ul"), passed = since();
  const add = (text, className) => list.append(element("li", text, className));
  const heard = s.kind === "hear" ? passed.filter((p) => p.kind === "receive" && p.at === s.at) : [];
  heard.forEach((p) => add(`heard ${messages.get(p.message).text} from ${film.processes[messages.get(p.message).from]}`));
  const effects = s.effects ?? [];
  for (let i = 0; i < effects.length; i++) {
    const e = effects[i];
    if (e.sent) {
      const to = [e.sent.to];
      while (effects[i + 1]?.sent?.text === e.sent.text && effects[i + 1].layer === e.layer) to.push(effects[++i].sent.to);
      if (on([e.layer]) && s.kind !== "duplicate") add(`sends ${e.sent.text} to ${to.map((q) => film.processes[q]).join(", ")}`);
    } else if (e.kind !== "trigger") {
      add(e.text);
    } else if (on([e.layer])) {
      add(e.text, "inner");
    }
  }
  for (const change of s.kind === "start" || s.kind === "recover" ? [] : (s.changes ?? []).slice(0, 12)) {
    if (change.value && on([layerOf(change.module)])) add(`${change.module}.${change.name} = ${clip(change.value, 120)}`, "changed");
  }
  s.spans?.forEach((span) => span.held && add(`holds back ${span.name}`));
  s.marks?.forEach((mark) => add(`Violation: ${mark}`, "marked"));
  for (const remark of passed.flatMap((p) => p.remarks ?? [])) {
    const sign = { holds: "✓", violated: "✕", inconclusive: "?" }[remark.verdict];
    if (sign) add(`${sign} ${remark.text}${remark.found ? `: ${remark.found}` : ""}`, remark.verdict);
  }
  $("step").replaceChildren(element("p", s.text + (s.time ? `, at ${duration(s.time)}` : "")), list);
}

function duration(nanoseconds) {
  const [size, unit] = nanoseconds >= 1e9 ? [1e9, "s"] : nanoseconds >= 1e6 ? [1e6, "ms"] : [1e3, "µs"];
  return `${Number((nanoseconds / size).toFixed(3))}${unit}`;
}

function showFlight(step) {
  const most = 30, now = step ?? film.from - 1;
  const all = film.flights.filter((m) => m.step <= now && m.until > now), shown = all.filter(visible);
  const items = shown.slice(0, most).map((m) => element("li", `${film.processes[m.from]} → ${film.processes[m.to]}: ${m.text}`));
  if (shown.length > most) items.push(element("li", `and ${shown.length - most} more`, "why"));
  if (all.length > shown.length) items.push(element("li", `${all.length - shown.length} hidden by the switches`, "why"));
  $("flight").replaceChildren(...(items.length ? items : [element("li", "nothing", "why")]));
}

// The narration is the latest comment, or all those that the last step has passed.
const opening = $("narration").textContent;
const comments = (s) => (s.remarks ?? []).filter((remark) => !remark.verdict).map((remark) => remark.text);
$("narration").classList.toggle("told", film.steps.some((s) => comments(s).length > 0));

function showNarration(step) {
  let words = step === null ? [] : since().flatMap(comments);
  for (let i = step ?? -1; i >= film.from && !words.length; i--) words = comments(stepAt(i)).slice(-1);
  const text = words.join(" ") || opening;
  if ($("narration").textContent !== text) $("narration").textContent = text;
}

// causalPast gives the steps that happened before one, and where they end on each line.
function causalPast(step) {
  const steps = new Set([step]), reached = new Set(), latest = [];
  for (let i = step; i >= film.from; i--) {
    const s = stepAt(i);
    if (s.at < 0 || !(steps.has(i) || reached.has(s.at))) continue;
    steps.add(i);
    reached.add(s.at);
    if (s.kind === "receive") steps.add(messages.get(s.message).origin);
  }
  for (const stop of stage.scene.stops) {
    if (steps.has(stop.step) && stepAt(stop.step).at >= 0) latest[stepAt(stop.step).at] = stop.x;
  }
  return { steps, latest };
}

function go(position, lit = false) {
  player.position = Math.max(0, Math.min(player.stops.length, position));
  const step = player.step, last = player.position === player.stops.length;
  player.lit = lit && step !== null;
  stage.show({ step, last, x: player.stops[player.position - 1]?.x ?? 0, past: player.lit ? causalPast(step) : null, on });
  showNarration(step);
  showStep(step);
  showFlight(step);
  showVariables(step);
  $("slider").value = player.position;
  $("position").textContent = `step ${player.position} of ${player.stops.length}`;
  if (last) pause();
}

// positionOf gives the first stop that is not before a step.
const positionOf = (step) => player.stops.findIndex((stop) => stop.step >= step) + 1 || player.stops.length;

function restage() {
  const step = player.step, scene = film.scenes[player.chatter];
  player.stops = scene.stops.filter((stop) => on(stop.layers));
  $("slider").max = player.stops.length;
  stage.moment = { step: null, x: 0, past: null, on };
  stage.use(scene);
  go(step === null ? 0 : player.stops.findLastIndex((stop) => stop.step <= step) + 1, player.lit);
}

function pause() {
  clearInterval(player.timer);
  player.timer = null;
  $("play").textContent = "Play";
}

function play() {
  pause();
  if (player.position === player.stops.length) go(0);
  player.timer = setInterval(() => go(player.position + 1), Number($("speed").value));
  $("play").textContent = "Pause";
  go(player.position + 1);
}

// move is the reader's own, so the address follows it, for a link to this step.
let linking = null;
function move(position, lit) {
  pause();
  go(position, lit);
  clearTimeout(linking);
  linking = setTimeout(() => history.replaceState(null, "", `#step=${player.step ?? ""}`), 400);
}

// skip goes to the nearest step of which the diagram says something.
function skip(direction) {
  const named = (s) => s.label || s.marks || s.remarks || s.effects?.some((e) => e.label && !e.sent);
  let position = player.position + direction;
  while (position > 0 && position < player.stops.length && !named(stepAt(player.stops[position - 1].step))) position += direction;
  move(position);
}

function zoom(factor) {
  stage.zoom = Math.max(0.3, Math.min(4, stage.zoom * factor));
  stage.resize();
  go(player.position, player.lit);
}

function addSwitch(name, checked, change) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked });
  box.addEventListener("change", () => (change(box.checked), restage()));
  $("switches").appendChild(element("label", "")).append(box, ` ${name}`);
}

for (const layer of film.layers.toReversed()) {
  addSwitch(layer, true, (checked) => (checked ? player.off.delete(layer) : player.off.add(layer)));
}
for (const [bit, name] of [[HEARTBEATS, "heartbeats"], [RETRANSMISSIONS, "retransmissions"]]) {
  if (film.chatter & bit) addSwitch(name, Boolean(player.chatter & bit), () => (player.chatter ^= bit));
}

const actions = {
  first: () => move(0),
  back: () => move(player.position - 1),
  play: () => (player.timer ? move(player.position) : play()),
  next: () => move(player.position + 1),
  last: () => move(player.stops.length),
  smaller: () => zoom(1 / 1.2),
  larger: () => zoom(1.2),
  theme() {
    const style = document.documentElement.style;
    const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
  },
};
for (const [id, action] of Object.entries(actions)) $(id).addEventListener("click", action);
// A control that kept the focus after a click would take Space for itself.
addEventListener("click", (click) => click.detail && click.target.closest("button, label") && setTimeout(() => document.activeElement.blur()));
$("slider").addEventListener("input", () => move(Number($("slider").value)));
$("speed").addEventListener("change", () => player.timer && play());
$("scene").addEventListener("click", (click) => {
  const step = stage.stepUnder(click, player.stops);
  move(step === null ? player.position : positionOf(step), step !== null);
});

// A presenter's remote sends PageUp and PageDown.
const keys = {
  ArrowLeft: actions.back, PageUp: actions.back, ArrowRight: actions.next, PageDown: actions.next,
  Home: actions.first, End: actions.last, " ": actions.play, "-": actions.smaller, "+": actions.larger, "=": actions.larger,
  c: () => move(player.position, !player.lit), escape: () => move(player.position),
};
addEventListener("keydown", (press) => {
  const taken = press.key === " " && press.target.matches("button, summary, [type=checkbox]");
  const direction = press.shiftKey && { ArrowLeft: -1, ArrowRight: 1 }[press.key];
  const action = direction ? () => skip(direction) : keys[press.key] ?? keys[press.key.toLowerCase()];
  if (action && !taken && !press.ctrlKey && !press.metaKey && !press.altKey) {
    press.preventDefault();
    action();
  }
});

function follow() {
  const linked = /^#step=(\d+)$/.exec(location.hash);
  if (linked) go(positionOf(Number(linked[1])));
}
addEventListener("hashchange", follow);
restage();
follow();
