// Runs index.ts or Pulumi.yaml of a directory with the real Node.js SDK, and prints its first preview in the layout of
// `pulumi preview --json`. Like examples/pulumi/record.py, it stands in for the engine.

const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const pulumi = require("@pulumi/pulumi");
const { MockMonitor } = require("@pulumi/pulumi/runtime/mocks");
const typescript = require("typescript");

const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const program = path.resolve(process.argv[2], "index.ts");
const states = [];

// The SDK would copy the path into each provider's inputs.
delete process.env.KUBECONFIG;

// The SDK finds the lines of the source through the map, as it does under ts-node.
const compile = (fileName) =>
  typescript.transpileModule(fs.readFileSync(fileName, "utf8"), {
    fileName,
    compilerOptions: { module: "commonjs", target: "es2020", inlineSourceMap: true },
  }).outputText;
require.extensions[".ts"] = (module, fileName) => module._compile(compile(fileName), fileName);
require("source-map-support").install({ hookRequire: true });

const register = MockMonitor.prototype.registerResource;
MockMonitor.prototype.registerResource = function (request, respond) {
  return register.call(this, request, (error, response) => {
    if (!error) states.push(stateOf(request, response.getUrn()));
    respond(error, response);
  });
};

function stateOf(request, urn) {
  const frames = request.getStacktrace()?.getFramesList() ?? [];
  const position = frames.map((frame) => frame.getPc()).find((pc) => pc?.getUri() === pathToFileURL(program).href);
  const type = request.getType();
  const needsProvider = request.getCustom() && !type.startsWith("pulumi:providers:");
  const defaultProvider = `urn:pulumi:dev::shop::pulumi:providers:${type.split(":")[0]}::default::${UNKNOWN}`;
  return {
    urn,
    custom: request.getCustom(),
    type,
    inputs: request.getObject().toJavaScript(),
    parent: request.getParent() || undefined,
    protect: request.getProtect(),
    dependencies: request.getDependenciesList().sort(),
    provider: needsProvider ? request.getProvider() || defaultProvider : undefined,
    sourcePosition: position && `project:///index.ts#${position.getLine()},${position.getColumn()}`,
  };
}

const mocks = { newResource: ({ inputs }) => ({ id: UNKNOWN, state: inputs }), call: ({ inputs }) => inputs };
const runYaml = () => require("./yaml.cjs")(path.resolve(process.argv[2], "Pulumi.yaml"));
pulumi.runtime.setMocks(mocks, "shop", "dev", true).then(() => (fs.existsSync(program) ? require(program) : runYaml()));
process.on("exit", () => {
  const steps = states.map((state) => ({ op: "create", urn: state.urn, newState: state }));
  fs.writeSync(1, JSON.stringify({ steps, changeSummary: { create: steps.length } }, null, 4));
});
