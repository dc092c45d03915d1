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
let modules;

const NAMESPACE = 'resource "kubernetes_namespace" "shop" {\n  metadata {\n    name = "shop"\n  }\n}\n';
const configMap = (name, namespace = '"shop"') =>
  `resource "kubernetes_config_map" "${name}" {\n  metadata {\n    name = "${name}"\n    namespace = ${namespace}\n  }\n}\n`;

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
const isOpen = (page) => page.$$eval(".finding", (all) => all.map((one) => one.open));
const background = (page) => page.$eval("body", (body) => getComputedStyle(body).backgroundColor);

/** Clicks a Copy button, and returns what it put on the clipboard. */
async function copied(button) {
  const page = button.page();
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await button.click();
  await button.filter({ hasText: "Copied" }).waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

/** The names at both ends of each arrow of a kind, found by where it is drawn. */
const arrows = (finding, kind) =>
  finding.locator(`.arrow.${kind} path`).evaluateAll((paths) =>
    paths.map((path) => {
      const nameAt = ({ x, y }) =>
        [...path.ownerSVGElement.querySelectorAll(".box")].find((box) => {
          const area = box.querySelector("rect").getBBox();
          return Math.abs(x - area.x - area.width / 2) <= area.width / 2 + 1 && Math.abs(y - area.y - area.height / 2) <= area.height / 2 + 1;
        })?.firstChild.textContent;
      return [0, path.getTotalLength()].map((length) => nameAt(path.getPointAtLength(length))).join(" -> ");
    }),
  );

before(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: FLAGS });
  fs.cpSync(path.join(__dirname, "../fixtures/reports"), path.join(work, "sample"), { recursive: true });
  write("sample/broken/main.tf", 'resource "a" "b" {\n');
  sample = report("sample");
  const call = (name) => `module "${name}" {\n  source = "./app"\n  for_each = toset(["eu"])\n}\n`;
  write("modules/main.tf", call("first") + call("second"));
  const long = (_, n) => configMap(`settings_of_the_service_that_takes_payments_${n}`);
  write("modules/app/main.tf", NAMESPACE + Array.from({ length: 5 }, long).join(""));
  modules = report("modules");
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
  assert.equal(await page.innerText("#count"), `0 of ${all.length} findings`);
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
  for (const control of ["#filters", "#filtered", "#theme", ".copy"]) assert.ok(await page.locator(control).isHidden());
});

test("the keyboard folds a finding", async (t) => {
  const page = await open(t, sample);
  await page.focus("#collapse");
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
  await page.click("#collapse");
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
  assert.equal(await page.innerText("#count"), "1 of 1000 findings");
});

test("each edit has a button that copies its new lines", async (t) => {
  const page = await open(t, sample);
  assert.equal(await page.locator(".hunk .copy").count(), await page.locator(".hunk").count());
  const button = page.locator('[data-rule="tiller-rbac"] .hunk .copy').first();
  assert.equal(await copied(button), "  service_account = kubernetes_cluster_role_binding.tiller.subject[0].name\n");
  assert.match(await copied(page.locator('[data-rule="tiller-rbac"] .snippet .copy').first()), /^depends_on = \[.*\]$/);
});

test("the page gives a command for the whole patch, and none of the lines around an edit", async (t) => {
  write("patch/my infra/main.tf", NAMESPACE + configMap("web", '"shop" # hunter2'));
  const page = await open(t, report("patch", "my infra"));
  assert.ok(!(await page.content()).includes("hunter2"));
  const command = await copied(page.locator(".command .copy").first());
  // The edit has a comment withheld, so its lines are not fit to paste.
  assert.equal(await copied(page.locator(".finding .hunk .copy")), command);
  const PATH = `${path.dirname(process.env.GRAPH_AUDIT)}:${process.env.PATH}`;
  const run = spawnSync("sh", ["-c", `${command} | git apply`], { cwd: path.join(work, "patch"), env: { PATH } });
  assert.equal(run.status, 0, String(run.stderr));
  assert.match(fs.readFileSync(path.join(work, "patch/my infra/main.tf"), "utf8"), /kubernetes_namespace\.shop/);
});

test("print says what a filter hides", async (t) => {
  const page = await open(t, sample);
  await page.selectOption("[name=root]", "prod");
  await page.emulateMedia({ media: "print" });
  assert.match(await page.innerText("main"), /Filtered by root “prod”: \d+ of \d+ findings are hidden/);
});

test("after Back, the list follows the controls", async (t) => {
  const page = await open(t, sample);
  const all = await visibleRules(page);
  const state = async () => [await page.inputValue("[name=root]"), await visibleRules(page)];
  await page.selectOption("[name=root]", "prod");
  await page.goto("about:blank");
  await page.goBack();
  assert.deepEqual(await state(), ["prod", ["namespace"]]);
  await page.goto(`${sample}#${await page.getAttribute('[data-rule="tiller-rbac"]', "id")}`);
  assert.deepEqual(await state(), ["", all]);
  await page.goBack();
  assert.deepEqual(await state(), ["prod", ["namespace"]]);
});

test("a linked finding collapses, and its link opens it again under a filter", async (t) => {
  const id = await (await open(t, sample)).getAttribute('[data-rule="tiller-rbac"]', "id");
  const page = await open(t, `${sample}#${id}`);
  const isShown = () => page.$eval(`#${id} .body`, (body) => body.checkVisibility());
  await page.click(`#${id} > summary`);
  assert.equal(await isShown(), false);
  await page.goto(`${sample}#${id}`);
  assert.equal(await isShown(), true);
  await page.selectOption("[name=root]", "prod");
  assert.equal(await isShown(), false);
  await page.goto(`${sample}#${id}`);
  assert.equal(await isShown(), true);
});

test("Expand all never collapses", async (t) => {
  const page = await open(t, sample);
  await page.getByRole("button", { name: "Collapse all" }).click();
  assert.ok(!(await isOpen(page)).includes(true));
  for (const summary of await page.locator(".finding > summary").all()) await summary.click();
  await page.getByRole("button", { name: "Expand all" }).click();
  assert.ok(!(await isOpen(page)).includes(false));
});

test("search finds instance keys, other calls of a module, folded dependents and URNs", async (t) => {
  const page = await open(t, modules);
  const name = "kubernetes_config_map.settings_of_the_service_that_takes_payments_4";
  for (const query of [`module.first["eu"].${name}[0]`, `module.second["a]b"].${name}`, 'module.second["e', name]) {
    await page.fill("[name=text]", query);
    assert.ok((await visibleRules(page)).length > 0, query);
  }
  assert.ok(await page.locator(".more li", { hasText: name }).first().isVisible());

  fs.cpSync(path.join(__dirname, "../../examples/pulumi/tiller/hazard"), path.join(work, "pulumi"), { recursive: true });
  const [urn] = fs.readFileSync(path.join(work, "pulumi/preview.json"), "utf8").match(/urn:pulumi:[^"]*ClusterRoleBinding[^"]*/);
  const pulumi = await open(t, report("pulumi", "preview.json"));
  await pulumi.fill("[name=text]", urn);
  assert.deepEqual(await visibleRules(pulumi), ["tiller-rbac"]);
});

test("an empty result says so, and can be cleared", async (t) => {
  const page = await open(t, sample);
  const all = await visibleRules(page);
  await page.fill("[name=text]", "[nothing]");
  assert.match(await page.innerText("#filtered"), /^No finding matches/);
  await page.getByRole("button", { name: "Clear the filters" }).click();
  assert.deepEqual([await page.inputValue("[name=text]"), await visibleRules(page)], ["", all]);
  assert.ok(await page.locator("#filtered").isHidden());
});

test("on a phone every graph is whole and can be read", async (t) => {
  for (const url of [sample, modules]) {
    const page = await open(t, url, { viewport: { width: 360, height: 740 } });
    const graphs = await page.$$eval("svg", (all) =>
      all.map((svg) => {
        const [frame, drawn] = [svg.parentElement, svg.querySelector(".arrow.missing")].map((it) => it.getBoundingClientRect());
        const scale = svg.getBoundingClientRect().width / svg.viewBox.baseVal.width;
        return { isWhole: svg.parentElement.scrollWidth <= frame.width && drawn.right <= frame.right, scale };
      }),
    );
    assert.ok(graphs.length > 0 && graphs.every(({ isWhole, scale }) => isWhole && scale > 0.8), JSON.stringify(graphs));
  }
});

test("a picture holds the ends and the edge of the edit, and no neighbour", async (t) => {
  write(
    "shared/main.tf",
    `${NAMESPACE}resource "terraform_data" "neighbour" {}
resource "helm_release" "operator" {
  chart = "external-secrets"
}
resource "kubectl_manifest" "login" {
  yaml_body = yamlencode({
    apiVersion = "external-secrets.io/v1"
    kind       = "ExternalSecret"
    metadata   = { name = terraform_data.neighbour.id, namespace = "shop" }
  })
}
`,
  );
  const finding = (await open(t, report("shared"))).locator('[data-rule="namespace"]');
  const edge = "kubectl_manifest.login -> kubernetes_namespace.shop";
  assert.deepEqual([await arrows(finding, "missing"), await arrows(finding, "fix")], [[edge], [edge]]);
  assert.equal(await finding.locator(".box").count(), 2);

  const tiller = (await open(t, sample)).locator('[data-rule="tiller-rbac"]').first();
  assert.deepEqual(await arrows(tiller, "fix"), ["provider.helm -> kubernetes_cluster_role_binding.tiller"]);
});

test("for a webhook, the order before the fix is the race that fails", async (t) => {
  write(
    "webhook/main.tf",
    `resource "helm_release" "controller" {
  chart = "aws-load-balancer-controller"
}
resource "kubernetes_service" "web" {
  metadata {
    name = "web"
  }
}
`,
  );
  const finding = (await open(t, report("webhook"))).locator('[data-rule="webhook"]');
  const steps = (column) => finding.locator(`${column} li`).allInnerTexts();
  const [before, after] = [await steps(".before"), await steps(".after")];
  assert.equal(before.length, 1);
  assert.match(before[0], /kubernetes_service\.web[^]*races[^]*helm_release\.controller/);
  assert.match(after.join("|"), /^helm_release\.controller\s*\|kubernetes_service\.web/);
});
