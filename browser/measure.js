// Prints how long pages take to write, to open and to step through: medians of five.
import { statSync } from "node:fs";
import { join } from "node:path";
import { close, heartbeats, scratch, stepTimes, upon, visit } from "./harness.js";

const broadcasts = (count) => Array.from({ length: count }, (_, i) => `P${(i % 3) + 1} broadcasts m${i}\n`).join("");
const cases = {
  "an exercise": ["exercises causal-vectors"],
  "1,000 events of heartbeats": ["play -", heartbeats(0.55)],
  "10,000 events of heartbeats": ["play -", heartbeats(5.5)],
  "100,000 events of heartbeats": ["play -", heartbeats(55)],
  "10,000 events, 3,000 messages in flight": ["play -", `algorithm beb\nprocesses 3\n${broadcasts(999)}settle\n`],
  "10,000 events among 70 processes": ["play -", "algorithm eager-rb\nprocesses 70\nP1 broadcasts m\nsettle\n"],
};
const median = (all) => all.sort((a, b) => a - b)[all.length >> 1];

const rows = {};
for (const [name, [line, input]] of Object.entries(cases)) {
  const rounds = [];
  for (let i = 0; i < 5; i++) {
    const start = performance.now();
    upon(`${line} --all-steps -o page.html`, input);
    const write = performance.now() - start;
    rounds.push(await visit("page.html", async (page, open) => {
      for (const box of await page.locator("#switches input").all()) await box.check();
      await page.$eval("#slider", (slider) => ((slider.value = slider.max / 3), slider.dispatchEvent(new Event("input"))));
      const times = await stepTimes(page, 60);
      return { "write, ms": write, "open, ms": open, "step, ms": median(times), "slowest step, ms": times.at(-1) };
    }));
  }
  rows[name] = Object.fromEntries(Object.keys(rounds[0]).map((key) => [key, Math.round(median(rounds.map((round) => round[key])))]));
  rows[name].MB = Math.round(statSync(join(scratch, "page.html")).size / 1e4) / 100;
}
console.table(rows);
await close();
