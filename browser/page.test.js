import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { close, heartbeats, scratch, upon, visit } from "./harness.js";

after(close);
upon("exercises -o site");

const variables = (page) => page.$$eval("#variables tbody tr", (rows) =>
  Object.fromEntries(rows.map((row) => [row.cells[0].textContent, [...row.cells].slice(1).map((cell) => cell.textContent)])));
const changed = (page) => page.$$eval("#variables .changed", (cells) => cells.map((cell) => `${cell.parentNode.cells[0].textContent} ${cell.cellIndex}`));
const sentence = (page) => page.textContent("#step p");
const labels = (page, state = "") => page.locator(`#scene g${state} > text:visible`).allTextContents();

async function stepTo(page, words) {
  for (let i = 0; i < 100 && !(await sentence(page)).includes(words); i++) await page.keyboard.press("ArrowRight");
  assert((await sentence(page)).includes(words), words);
}

test("the keys step forwards and back, and the variables follow", () => visit("site/causal-vectors.html", async (page) => {
  const seen = [];
  for (let i = 0; i <= 20; i++) {
    seen.push(await variables(page));
    await page.keyboard.press("ArrowRight");
  }
  assert.deepEqual(seen[0]["crb.vc"], ["[0, 0, 0]", "[0, 0, 0]", "[0, 0, 0]"]);
  assert.deepEqual(seen[3]["crb.vc"], ["[1, 0, 0]", "[1, 0, 0]", "[0, 0, 0]"]);
  assert.deepEqual(seen[20]["crb.vc"], ["[2, 2, 1]", "[2, 2, 1]", "[2, 2, 1]"]);
  assert.equal(await page.textContent("#position"), "step 20 of 20");
  for (const state of seen.toReversed()) {
    assert.deepEqual(await variables(page), state);
    await page.keyboard.press("ArrowLeft");
  }
}));

test("a step shows what changed, what is in flight and the comment before it", () => visit("site/causal-vectors.html", async (page) => {
  assert.match(await page.textContent("#narration"), /^Causal broadcast with vector clocks/);
  await page.click("#next");
  assert.deepEqual(await changed(page), ["crb.vc 1", "rb.last 1"]);
  assert.deepEqual(await page.locator("#flight li").allTextContents(), [1, 2, 3].map((q) => `P1 → P${q}: data(P1#1, stamped([0, 0, 0], m1))`));
  assert.match(await page.textContent("#narration"), /^m1 leads to m2/);
  await stepTo(page, "P3 receives");
  assert.equal(await page.textContent("#narration"), "The chain reaches P3 backwards.");
  assert.match(await page.textContent("#step"), /holds back m3/);
  await page.click("#back");
  assert.match(await page.textContent("#narration"), /^m1 leads to m2/);
}));

test("it plays, pauses, and stops at the end", () => visit("site/lazy-rb-not-uniform.html", async (page) => {
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.keyboard.press("Space");
  await page.clock.runFor(1900);
  await page.click("#play");
  await page.clock.runFor(5000);
  assert.match(await page.textContent("#position"), /^step 3 of/);
  await page.keyboard.press("Space");
  await page.clock.runFor(60_000);
  assert.match(await sentence(page), /has settled/);
  assert.equal(await page.textContent("#play"), "Play");
}));

test("a click on an event lights its causal past, and nothing concurrent", () => visit("site/causal-vectors.html", async (page) => {
  await page.locator("#scene g:has(> title)", { hasText: "P3 broadcasts m4" }).locator("rect").click();
  assert.equal(await sentence(page), "P3 broadcasts m4");
  const lit = await labels(page, ".lit"), unlit = await labels(page, ".unlit");
  for (const words of ["broadcasts m1", "broadcasts m2", "broadcasts m3"]) assert(lit.includes(words), words);
  assert(unlit.includes("broadcasts m5") && !lit.includes("broadcasts m5"));
  await page.keyboard.press("Escape");
  assert.deepEqual(await labels(page, ".unlit"), []);
}));

test("heartbeats and retransmissions are hidden at first, and each layer has a switch", async () => {
  upon("play - -o layers.html", "algorithm lazy-rb over acked-link timeout=5ms over heartbeat-fd\nprocesses 2\nP1 broadcasts m\nwait 40ms\n");
  await visit("layers.html", async (page) => {
    const count = async (words) => (await labels(page)).filter((label) => label.startsWith(words)).length;
    const quiet = await count("data");
    assert.equal(await count("heartbeat"), 0);
    await page.getByLabel("retransmissions").check();
    assert((await count("data")) > quiet);
    await page.getByLabel("heartbeats").check();
    assert((await count("heartbeat")) > 0 && (await count("ack")) > 0 && "pl.sent" in (await variables(page)));
    await page.getByLabel("pl", { exact: true }).uncheck();
    await page.waitForFunction(() => document.activeElement === document.body); // so that Space plays
    assert((await count("ack")) === 0 && !("pl.sent" in (await variables(page))) && "rb.delivered" in (await variables(page)));
  });
});

test("an expectation shows at its own moment, even amid hidden steps", async () => {
  upon("play - -o moment.html", "algorithm perfect-link\nprocesses 2\nP1 sends m to P2\nwait 70ms\nexpect P2 delivered nothing\nP2 receives @1 from P1\n");
  await visit("moment.html", async (page) => {
    await stepTo(page, "times out");
    for (let i = 0; i < 9 && !(await page.textContent("#step")).includes("✓"); i++) await page.click("#next");
    assert.match(await sentence(page), /times out/);
  });
});

test("a counterexample has its property in words, and its mark", async () => {
  upon("check lazy-rb -p uniform-agreement -o lazy.html");
  await visit("lazy.html", async (page) => {
    assert.match(await page.textContent(".finding"), /uniform-agreement.*is violated.*never delivered it/);
    assert((await labels(page)).includes("never delivered by P2"));
  });
});

test("it is light or dark, and fits a phone", async () => {
  const paper = (page) => page.$eval("body", (body) => getComputedStyle(body).backgroundColor);
  await visit("site/paxos-duel.html", async (page) => {
    const dark = await paper(page);
    await page.tap("#theme");
    assert.deepEqual([dark, await paper(page)], ["rgb(20, 22, 27)", "rgb(255, 255, 255)"]);
    await page.tap("#last");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    const here = await page.locator("#scene .here").boundingBox();
    assert(here.x > 0 && here.x + here.width < 360, "the diagram follows the step");
  }, { colorScheme: "dark", viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });
});

test("markup, quotes and escapes show as text", async () => {
  const payload = String.raw`"</script><img src=x onerror=alert(1)> \"'\x1b[2J"`;
  upon("play - -o hostile.html", `# <b>bold</b>\nalgorithm lazy-rb\nprocesses <script> </script>\n<script> broadcasts ${payload} # <i>it</i>\nsettle\nexpect </script> delivered nothing\n`);
  await visit("hostile.html", async (page) => {
    await stepTo(page, "<script> broadcasts");
    assert.equal(await sentence(page), `<script> broadcasts ${payload}`);
    assert.equal(await page.textContent("#narration"), "<i>it</i>");
    assert.deepEqual(await page.locator("#names text").allTextContents(), ["<script>", "</script>"]);
    await page.keyboard.press("End");
    assert((await variables(page))["rb.from"][1].includes(payload));
    assert.deepEqual([await page.locator("img, b, i").count(), await page.locator("script").count()], [0, 2]);
  });
});

test("a run of 10,000 events is whole and draws only what is in sight; a larger one says that it is cut", async () => {
  upon("play - -o long.html", heartbeats(5.5));
  upon("play - -o longer.html", heartbeats(55));
  await visit("long.html", async (page) => {
    await page.getByLabel("heartbeats").check();
    await page.keyboard.press("End");
    assert.equal(await page.locator("#window").count(), 0);
    assert.match(await sentence(page), /at 5\.5s$/);
    assert((await page.locator("#scene *").count()) < 3000);
  });
  await visit("longer.html", async (page) => assert.match(await page.textContent("#window"), /events 1 to (999\d|10000), of 9\d{4}\./));
});

test("the index leads to a page, whose address leads to a step", () => visit("site/index.html", async (page) => {
  await page.getByRole("link", { name: "paxos-duel", exact: true }).click();
  await page.waitForLoadState();
  await stepTo(page, "P2 proposes y");
  await page.waitForURL(/#step=\d+$/);
  await page.reload();
  assert.equal(await sentence(page), "P2 proposes y");
}));

test("as a browser sets the text, no two labels of an exercise overlap, and none leaves its picture", () => visit("site/index.html", async (page) => {
  const pictures = readdirSync(join(scratch, "site")).filter((file) => file.endsWith(".svg"));
  assert(pictures.length > 100);
  for (const file of pictures) {
    await page.goto(pathToFileURL(join(scratch, "site", file)).href);
    assert.deepEqual(await page.evaluate(() => {
      const whole = document.documentElement.getBoundingClientRect(), faults = [];
      const texts = [...document.querySelectorAll("text")].map((text) => ({ words: text.textContent, box: text.getBoundingClientRect() }));
      texts.forEach(({ words, box: a }, i) => {
        if (a.left < 0 || a.right > whole.right || a.bottom > whole.bottom) faults.push(words);
        for (const { words: other, box: b } of texts.slice(0, i)) {
          if (Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1) faults.push([words, other]);
        }
      });
      return faults;
    }), [], file);
  }
}));
