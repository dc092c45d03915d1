// Registers the resources of a Pulumi YAML program with the Node.js SDK. It stands in for Pulumi's YAML runtime, which
// no package registry has, and knows only `resources` and values that are one `${…}`.

const fs = require("node:fs");
const pulumi = require("@pulumi/pulumi");
const yaml = require("js-yaml");

module.exports = function run(file) {
  const { resources } = yaml.load(fs.readFileSync(file, "utf8"));
  const made = new Map();

  function evaluate(value) {
    if (Array.isArray(value)) return value.map(evaluate);
    if (value && typeof value === "object") {
      return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, evaluate(part)]));
    }
    const [, path] = /^\$\{(.+)\}$/.exec(value) ?? [];
    if (!path) return value;
    const [key, ...steps] = path.split(".");
    return steps.reduce((whole, step) => whole[step], resource(key));
  }

  // As in Pulumi, a resource is made when it is first referred to. A cycle overflows the stack.
  function resource(key) {
    if (!made.has(key)) {
      const { type, name = key, properties = {}, options = {} } = resources[key];
      const [, provider] = type.split("pulumi:providers:");
      const Class = provider ? pulumi.ProviderResource : pulumi.CustomResource;
      made.set(key, new Class(provider ?? type, name, evaluate(properties), evaluate(options)));
    }
    return made.get(key);
  }

  Object.keys(resources).forEach(resource);
};
