// The page reads without this script. It adds the filters, the Copy buttons and the theme switch.
"use strict";

const findings = [...document.querySelectorAll(".finding")].map((element) => ({
  element,
  level: [element.dataset.level],
  rule: [element.dataset.rule],
  root: [...element.querySelectorAll(".root")].map((root) => root.textContent),
  text: null,
}));
const form = document.getElementById("filters");
const menus = ["level", "rule", "root"];

function fillMenu(name) {
  const counts = new Map();
  for (const value of findings.flatMap((finding) => finding[name])) counts.set(value, (counts.get(value) ?? 0) + 1);
  for (const value of [...counts.keys()].sort()) form.elements[name].add(new Option(`${value} (${counts.get(value)})`, value));
}

/** Reports name blocks, so `module.app["eu"].helm_release.web[0]` is looked for without its keys. */
function withoutKeys(address) {
  return address.replace(/\[("(\\.|[^"\\])*"?)?[^\]]*\]?/g, "");
}

function holds(text, query) {
  const block = withoutKeys(query);
  return text.includes(query) || (block !== "" && text.includes(block));
}

function matches(finding, query) {
  const chosen = (name) => !form.elements[name].value || finding[name].includes(form.elements[name].value);
  const { element } = finding;
  const text = () => (finding.text ??= `${element.textContent} ${element.dataset.addresses ?? ""}`.toLowerCase());
  return menus.every(chosen) && (!query || holds(text(), query));
}

/** The filters that are set, each as its name and value. */
function settings() {
  return [...menus, "text"].map((name) => [name, form.elements[name].value.trim()]).filter(([, value]) => value);
}

function filter() {
  const query = form.elements.text.value.trim().toLowerCase();
  for (const finding of findings) {
    finding.element.hidden = !matches(finding, query);
    const folded = query && !finding.element.hidden && finding.element.querySelector(".more");
    if (folded && holds(folded.lastElementChild.textContent.toLowerCase(), query)) folded.open = true;
  }
  const shown = findings.filter((finding) => !finding.element.hidden).length;
  document.getElementById("count").textContent = `${shown} of ${findings.length} findings`;
  // The controls are not printed, and this sentence is.
  const filtered = document.getElementById("filtered");
  if (!filtered) return;
  const set = settings().map(([name, value]) => `${name} “${value}”`).join(", ");
  filtered.hidden = !set;
  filtered.firstChild.textContent = shown
    ? `Filtered by ${set}: ${findings.length - shown} of ${findings.length} findings are hidden.`
    : `No finding matches the filter: ${set}.`;
}

/** Sets the filters that this step of the history had, and opens the finding that it links to. */
function restore() {
  const set = (settings) => {
    form.reset();
    for (const [name, value] of settings) form.elements[name].value = value;
    filter();
  };
  set(history.state ?? settings());
  const linked = findings.find((finding) => `#${finding.element.id}` === location.hash)?.element;
  if (linked?.hidden) set([]);
  history.replaceState(settings(), "");
  if (!linked) return;
  linked.open = true;
  linked.scrollIntoView();
}

if (form) {
  menus.forEach(fillMenu);
  form.hidden = false;
  const change = () => {
    filter();
    // The address drops its link, so that opening that again is a step in the history.
    history.replaceState(settings(), "", location.href.split("#")[0]);
  };
  form.addEventListener("input", change);
  form.addEventListener("submit", (event) => event.preventDefault());
  document.querySelector("#filtered button")?.addEventListener("click", () => {
    form.reset();
    change();
    form.elements.text.focus();
  });
  const fold = (open) => findings.forEach(({ element }) => (element.open = open));
  document.getElementById("fold").addEventListener("click", () => fold(true));
  document.getElementById("collapse")?.addEventListener("click", () => fold(false));
  addEventListener("popstate", restore);
  restore();
}

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page that is served over plain HTTP has only the older way.
  const write = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", write, { once: true });
  if (!document.execCommand("copy")) throw new Error("not copied");
}

function addCopyButton(parent, label, text) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "copy", textContent: label });
  button.addEventListener("click", async () => {
    button.textContent = await copy(text).then(() => "Copied", () => "Not copied");
    setTimeout(() => (button.textContent = label), 2000);
  });
  parent.prepend(button);
}

// An edit that only deletes, or that has text withheld, cannot be pasted. The command prints it exactly.
const command = document.querySelector(".command pre")?.textContent;
for (const hunk of document.querySelectorAll(".hunk")) {
  const lines = [];
  for (let line = hunk.nextElementSibling; line?.matches("ins, del, span:not([class])"); line = line.nextElementSibling) lines.push(line);
  const added = lines.filter((line) => line.matches("ins")).map((line) => `${line.textContent.slice(1)}\n`);
  const isWhole = added.length > 0 && !lines.some((line) => line.textContent.startsWith("("));
  if (isWhole) addCopyButton(hunk, "Copy", added.join(""));
  else if (command) addCopyButton(hunk, "Copy command", command);
}
for (const snippet of document.querySelectorAll(".snippet pre")) addCopyButton(snippet, "Copy", snippet.textContent.trimEnd());

// Older browsers do not print what is folded.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});

const theme = document.getElementById("theme");
theme.hidden = false;
theme.addEventListener("click", () => {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
