// A program is recorded, patched by `fix --write`, and recorded again. See ./run.

const assert = require("node:assert/strict");
const { execFileSync, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { test } = require("node:test");

const { GRAPH_AUDIT, PYTHON } = process.env;
const examples = path.join(__dirname, "../../examples/pulumi");
const python = [PYTHON, path.join(examples, "record.py")];
const node = [process.execPath, path.join(__dirname, "record.cjs")];

function record([command, script], directory) {
  const text = execFileSync(command, [script, directory], { encoding: "utf8" });
  fs.writeFileSync(path.join(directory, "preview.json"), text);
  return new Map(JSON.parse(text).steps.map((step) => [step.urn, step.newState]));
}

for (const [source, recorder, findings] of [
  [path.join(__dirname, "python"), python, 10],
  [path.join(__dirname, "typescript"), node, 10],
  [path.join(__dirname, "yaml"), node, 4],
  [path.join(examples, "provider-access/hazard"), python, 1],
]) {
  test(`${path.relative(__dirname, source)}: the patch adds the edges, and changes nothing else`, (context) => {
    const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "program-"));
    context.after(() => fs.rmSync(scratch, { recursive: true }));
    const cwd = path.join(scratch, "shop/program");
    fs.cpSync(source, cwd, { recursive: true });
    const run = (...words) => spawnSync(GRAPH_AUDIT, [...words, "preview.json"], { cwd, encoding: "utf8" });
    const audit = () => JSON.parse(run("--format", "json").stdout);

    const before = record(recorder, cwd);
    assert.deepEqual(
      audit().findings.map((finding) => finding.fix.applicability),
      Array(findings).fill("safe"),
    );
    assert.equal(run("fix", "--write").status, 0);
    const after = record(recorder, cwd);
    const report = audit();
    assert.deepEqual([report.findings, report.summary.complete], [[], true]);

    assert.deepEqual([...after.keys()].sort(), [...before.keys()].sort());
    for (const [urn, old] of before) {
      const rest = ({ dependencies, sourcePosition, ...state }) => state;
      assert.deepEqual(rest(after.get(urn)), rest(old));
      for (const dependency of old.dependencies ?? []) assert.ok(after.get(urn).dependencies.includes(dependency), urn);
    }
  });
}
