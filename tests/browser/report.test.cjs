// The HTML report as a reader meets it. tests/browser/run sets this up.
"use strict";

const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, before, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const HOSTILE = "<script>window.hit=1</script><img src=x onerror=window.hit=1> \"'` | @name";
const FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
const work = fs.mkdtempSync(path.join(os.tmpdir(), "graph-audit-"));
let browser;
let sample;

function write(name, text) {
  fs.mkdirSync(path.dirname(path.join(work, name)), { recursive: true });
  fs.writeFileSync(path.join(work, name), text);
}

/** Audits a directory of the scratch area, and returns the address of its report. */
function report(directory, ...inputs) {
  const file = path.join(work, `${directory}.html`);
  const flags = [...inputs, "--notes", "--report", `html=${file}`];
  const run = spawnSync(process.env.GRAPH_AUDIT, flags, { cwd: path.join(work, directory), stdio: "ignore" });
  assert.ok(run.status !== null && fs.existsSync(file), `no report of ${directory}`);
  return pathToFileURL(file).href;
}

/** Opens a page, and fails the test if it logs an error or asks for anything but itself. */
async function open(t, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1200, height: 900 }, offline: true, ...options });
  context.setDefaultTimeout(120_000);
  const page = await context.newPage();
  const faults = [];
  page.on("request", (request) => request.url() === url.split("#")[0] || faults.push(request.url()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  t.after(async () => {
    const name = `${t.name.replace(/\W+/g, "-")}.png`;
    if (process.env.SCREENSHOTS) await page.screenshot({ path: path.join(process.env.SCREENSHOTS, name) });
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

const visibleRules = (page) => page.$$eval(".finding:not([hidden])", (all) => all.map((one) => one.dataset.rule));
const background = (page) => page.$eval("body", (body) => getComputedStyle(body).backgroundColor);

before(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: FLAGS });
  fs.cpSync(path.join(__dirname, "../fixtures/reports"), path.join(work, "sample"), { recursive: true });
  write("sample/broken/main.tf", 'resource "a" "b" {\n');
  sample = report("sample");
});

after(async () => {
  await browser?.close();
  fs.rmSync(work, { recursive: true });
});

test("a finding shows its graph, both orders side by side, its source and its patch", async (t) => {
  const finding = (await open(t, sample)).locator('[data-rule="tiller-rbac"]').first();
  assert.equal(await finding.locator("svg .arrow.missing").count(), 2);
  const [broken, mended] = [finding.locator(".before"), finding.locator(".after")];
  assert.match(await broken.innerText(), /^destroy[^]*role_binding[^]*helm_release/i);
  assert.match(await mended.innerText(), /^destroy[^]*helm_release[^]*role_binding/i);
  assert.equal((await broken.boundingBox()).y, (await mended.boundingBox()).y);
  assert.equal(await finding.locator(".end pre").count(), 3);
  assert.match(await finding.locator(".diff ins").first().innerText(), /= kubernetes_cluster_role_binding\.tiller/);
});

test("filters narrow the findings by level, rule, root and text", async (t) => {
  const page = await open(t, sample);
  const all = await visibleRules(page);
  await page.selectOption("[name=root]", "prod");
  assert.deepEqual(await visibleRules(page), ["namespace"]);
  await page.selectOption("[name=rule]", "tiller-rbac");
  assert.equal(await page.innerText("#count"), `0 of ${all.length}`);
  await page.selectOption("[name=root]", "");
  await page.selectOption("[name=level]", "error");
  assert.deepEqual([...new Set(await visibleRules(page))], ["tiller-rbac"]);
  await page.selectOption("[name=rule]", "");
  await page.fill("[name=text]", "CONFIG_MAP.settings");
  assert.deepEqual(await visibleRules(page), ["namespace"]);
});

test("without JavaScript everything reads, and no dead control shows", async (t) => {
  const page = await open(t, sample, { javaScriptEnabled: false });
  for (const part of ["h1", "svg", ".orders", ".diff", "#unread"]) assert.ok(await page.locator(part).first().isVisible());
  for (const control of ["#filters", "#theme"]) assert.ok(await page.locator(control).isHidden());
});

test("the keyboard folds a finding", async (t) => {
  const page = await open(t, sample);
  await page.focus("#fold");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  assert.equal(await page.$eval(".finding", (finding) => finding.open), false);
});

test("a phone does not scroll sideways", async (t) => {
  const page = await open(t, sample, { viewport: { width: 340, height: 740 } });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 340);
});

test("the theme follows the system, and the switch turns it", async (t) => {
  const [light, dark] = [await open(t, sample), await open(t, sample, { colorScheme: "dark" })];
  assert.notEqual(await background(light), await background(dark));
  await light.click("#theme");
  assert.equal(await background(light), await background(dark));
});

test("print shows folded findings, on white and without controls", async (t) => {
  const page = await open(t, sample, { colorScheme: "dark" });
  await page.click("#fold");
  await page.emulateMedia({ media: "print" });
  assert.ok(await page.$eval(".orders", (orders) => orders.checkVisibility()));
  assert.ok(await page.locator("#filters").isHidden());
  assert.equal(await background(page), "rgb(255, 255, 255)");
});

test("names from the input stay text", async (t) => {
  const resource = (type, name, metadata) => {
    return { urn: `urn:pulumi:dev::shop::${type}::${name}`, type, custom: true, inputs: { metadata } };
  };
  const resources = [
    resource("kubernetes:core/v1:Namespace", HOSTILE, { name: "shop" }),
    resource("kubernetes:core/v1:ConfigMap", HOSTILE, { name: "settings", namespace: "shop" }),
  ];
  const file = `${HOSTILE.replaceAll("/", "")}/stack.json`;
  write(`hostile/${file}`, JSON.stringify({ version: 3, deployment: { manifest: {}, resources } }));
  const page = await open(t, report("hostile", file));
  assert.ok((await page.textContent("svg")).includes(HOSTILE));
  assert.equal(await page.locator("script, img").count(), 1);
  assert.equal(await page.evaluate(() => window.hit), undefined);
});

test("among 1,000 findings, a link opens one and search finds one", async (t) => {
  const pair = (_, n) =>
    `resource "kubernetes_namespace" "n${n}" {\n  metadata {\n    name = "team-${n}"\n  }\n}\n` +
    `resource "kubernetes_config_map" "c${n}" {\n  metadata {\n    name = "c"\n    namespace = "team-${n}"\n  }\n}\n`;
  write("large/main.tf", Array.from({ length: 1000 }, pair).join(""));
  const url = report("large");
  const last = [...fs.readFileSync(new URL(url), "utf8").matchAll(/id="(namespace-[^"]+)"/g)].at(-1)[1];
  const page = await open(t, `${url}#${last}`);
  assert.ok(await page.locator(`#${last} svg`).isVisible());
  await page.fill("[name=text]", "kubernetes_config_map.c777");
  assert.equal(await page.innerText("#count"), "1 of 1000");
});
