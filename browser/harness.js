// Builds the command, and opens what it writes in headless Chromium.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const scratch = mkdtempSync(join(tmpdir(), "upon-browser-"));
const command = join(scratch, "upon.exe");
execFileSync("go", ["build", "-o", command, "./cmd/upon"], { cwd: new URL("..", import.meta.url) });

const executablePath = process.env.CHROMIUM ?? process.env.PATH.split(delimiter).map((dir) => join(dir, "chromium")).find(existsSync);
assert(executablePath, "put chromium on PATH, or name it in CHROMIUM");
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });

export async function close() {
  await browser.close();
  rmSync(scratch, { recursive: true });
}

// upon runs the command in the scratch directory. A violation is no failure.
export function upon(line, input = "") {
  const { status, stderr } = spawnSync(command, line.split(" "), { cwd: scratch, input, encoding: "utf8", maxBuffer: 1 << 26 });
  assert([0, 1].includes(status), stderr);
}

// visit opens a file with no network, and fails if the page has an error, opens a dialogue or asks for anything that is no file.
export async function visit(file, use, options = {}) {
  const page = await browser.newPage({ offline: true, viewport: { width: 1280, height: 720 }, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("dialog", (dialog) => (faults.push(dialog.message()), dialog.dismiss()));
  page.on("request", (request) => request.url().startsWith("file:") || faults.push(request.url()));
  try {
    const start = performance.now();
    await page.goto(pathToFileURL(join(scratch, file)).href);
    await page.evaluate(() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted))));
    const result = await use(page, performance.now() - start);
    assert.deepEqual(faults, []);
    return result;
  } finally {
    await page.close();
  }
}

// heartbeats is a run of about 10,000 events for each 5.5 seconds.
export const heartbeats = (seconds) => `algorithm lazy-rb over heartbeat-fd\nprocesses 3\nP1 broadcasts m\nwait ${seconds}s\n`;

// stepTimes steps forwards, and gives the milliseconds from each key until the frame that shows it is done.
export const stepTimes = (page, steps) => page.evaluate(async (steps) => {
  const times = [];
  for (let i = 0; i < steps; i++) {
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b);
}, steps);
