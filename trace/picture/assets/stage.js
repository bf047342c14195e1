// The diagram of a page. Its figures come drawn; this shows those that are near the
// part in sight, as they stand at one step, so that a long run costs no more than a short one.

const $ = (id) => document.getElementById(id);
const film = JSON.parse($("film").textContent);
const stepAt = (index) => film.steps[index - film.from];

// What a figure is, as scene.go numbers them.
const SPAN = 0, ARROW = 2, END = 3;

const stage = {
  scene: null,
  zoom: 1,
  scale: 1,
  range: [0, -1], // of x, for which there are elements
  crowd: false,
  shown: [], // figures, each with its element
  // The step is null for the whole run. Past, if set, is the steps that are lit.
  moment: { step: null, x: 0, past: null, on: () => true },

  use(scene) {
    this.scene = scene;
    this.resize();
  },

  resize() {
    const { width, top, bottom } = this.scene, height = (this.height = bottom - top);
    const room = $("stage").clientWidth - 4;
    // Its text is about as large as the page's, and it takes what room there is.
    const natural = parseFloat(getComputedStyle(document.documentElement).fontSize) / 15;
    const tall = Math.min(1.6 * natural, Math.max(0.85 * natural, (innerHeight * 0.46) / height));
    const whole = room / (width + film.gutter + 8);
    this.scale = this.zoom * (whole < tall && whole > Math.max(0.75 * natural, tall * 0.7) ? whole : tall);
    const names = $("names"), gutter = film.gutter + 8;
    names.innerHTML = film.names;
    names.setAttribute("viewBox", `${-gutter} ${top} ${gutter} ${height}`);
    names.setAttribute("preserveAspectRatio", "xMaxYMin slice");
    names.style.width = `${gutter * this.scale}px`;
    names.style.height = $("scene").style.height = `${height * this.scale}px`;
    $("reel").style.width = `${Math.floor(width * this.scale)}px`;
    this.range = [0, -1];
    this.look();
  },

  // look follows the scrollbar.
  look() {
    const pixels = Math.min($("scroller").clientWidth, Math.floor(this.scene.width * this.scale));
    const left = $("scroller").scrollLeft / this.scale, width = pixels / this.scale;
    $("scene").style.width = `${pixels}px`;
    const sight = `${left} ${this.scene.top} ${width} ${this.height}`;
    if ($("scene").getAttribute("viewBox") !== sight) $("scene").setAttribute("viewBox", sight);
    if (left < this.range[0] || left + width > this.range[1]) {
      this.range = [left - width / 2, left + 1.5 * width];
      this.build();
      this.paint();
    }
  },

  build() {
    const near = this.scene.figures.filter((f) => f.right >= this.range[0] && f.left <= this.range[1]);
    const markup = (figures) => figures.map((f) => `<g data-step="${f.part === ARROW ? f.until : f.step}">${f.svg}</g>`).join("");
    const spans = near.filter((f) => f.part === SPAN), others = near.filter((f) => f.part !== SPAN);
    const lines = spans.map((f) => f.svg).join("");
    $("scene").innerHTML = `<clipPath id="so-far"><rect x="-20" height="${this.scene.bottom}"/></clipPath><g id="cursor"></g>` +
      `<g class="future">${lines}</g><g clip-path="url(#so-far)">${lines}</g><g id="figures">${markup(others)}</g>`;
    // In a crowd nobody could follow one message, so it is painted more cheaply.
    this.crowd = $("scene").classList.toggle("crowd", others.filter((f) => f.part === ARROW).length > 400);
    const elements = [...$("figures").children];
    this.shown = others.map((figure, i) => ({ figure, element: elements[i], state: "" }));
  },

  show(moment) {
    this.moment = moment;
    const scroller = $("scroller"), at = moment.x * this.scale - scroller.scrollLeft, width = scroller.clientWidth;
    if (at < 0.08 * width || at > 0.85 * width) {
      scroller.scrollLeft = moment.x * this.scale - (at < 0.5 * width ? 0.7 : 0.3) * width;
    }
    const lane = film.lanes[stepAt(moment.step)?.at] - this.scene.top, frame = $("stage");
    if (moment.step !== null && Math.abs(lane * this.scale - frame.scrollTop - frame.clientHeight / 2) > frame.clientHeight / 2 - 30) {
      frame.scrollTop = lane * this.scale - frame.clientHeight / 2;
    }
    this.look();
    this.paint();
  },

  paint() {
    const { step, x, past } = this.moment;
    $("scene").classList.toggle("past", past !== null);
    $("so-far").firstChild.setAttribute("width", 20 + (step === null || this.moment.last ? this.scene.width : x));
    const lane = step === null ? undefined : film.lanes[stepAt(step).at];
    const bands = (past?.latest ?? []).map((end, q) => `<path class="band" d="M0 ${film.lanes[q]}H${end}"/>`).join("");
    $("cursor").innerHTML = step === null ? "" :
      `<path class="now" d="M${x} 0V${this.scene.bottom}"/>${bands}` + (lane ? `<circle class="here" cx="${x}" cy="${lane}" r="15"/>` : "");
    for (const each of this.shown) {
      const state = this.stateOf(each.figure);
      if (state !== each.state) {
        each.element.setAttribute("class", (each.state = state));
      }
      this.trail(each, state.startsWith("flying") && !this.crowd);
    }
  },

  stateOf(figure) {
    const { step, past, on } = this.moment;
    if (!on(figure.layers)) return "off";
    if (step === null) return "";
    if (figure.step > step) return "future";
    const arrow = figure.part === ARROW;
    const lit = !past ? "" : past.steps.has(arrow || figure.part === END ? figure.until : figure.step) ? " lit" : " unlit";
    if (arrow && figure.until > step) return "flying" + lit;
    return (arrow && figure.until === step ? "current" : "") + lit;
  },

  // trail draws as much of a message's way as it has gone.
  trail(each, wanted) {
    if (!wanted) {
      each.trail?.remove();
      each.trail = null;
      return;
    }
    if (!each.trail) {
      each.trail = each.element.appendChild(each.element.querySelector("path").cloneNode());
      each.trail.classList.add("trail");
      each.trail.setAttribute("pathLength", 1);
    }
    const { left, right } = each.figure;
    each.trail.style.strokeDasharray = `${Math.min(0.85, Math.max(0.3, (this.moment.x - left) / (right - left)))} 1`;
  },

  // stepUnder gives the step that a click means: the nearest on a line, or that of the figure.
  stepUnder(click, stops) {
    const frame = $("scene").getBoundingClientRect();
    const x = (click.clientX - frame.left + $("scroller").scrollLeft) / this.scale, y = (click.clientY - frame.top) / this.scale + this.scene.top;
    let nearest = null, least = 16;
    for (const stop of stops) {
      const distance = Math.hypot(stop.x - x, film.lanes[stepAt(stop.step).at] - y);
      if (distance <= least) [nearest, least] = [stop.step, distance];
    }
    const figure = click.target.closest("[data-step]");
    return nearest ?? (figure ? Number(figure.dataset.step) : null);
  },
};

$("scroller").addEventListener("scroll", () => stage.look());
addEventListener("resize", () => stage.resize());
