// The page reads without this script. It adds the filters and the theme switch.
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

function matches(finding, text) {
  const chosen = (name) => !form.elements[name].value || finding[name].includes(form.elements[name].value);
  return menus.every(chosen) && (!text || (finding.text ??= finding.element.textContent.toLowerCase()).includes(text));
}

function filter() {
  const text = form.elements.text.value.trim().toLowerCase();
  for (const finding of findings) finding.element.hidden = !matches(finding, text);
  const visible = findings.filter((finding) => !finding.element.hidden);
  document.getElementById("count").textContent = `${visible.length} of ${findings.length}`;
}

function openLinked() {
  const linked = findings.find((finding) => `#${finding.element.id}` === location.hash)?.element;
  if (!linked) return;
  if (linked.hidden) {
    form.reset();
    filter();
  }
  linked.open = true;
  linked.scrollIntoView();
}

if (form) {
  menus.forEach(fillMenu);
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  const fold = document.getElementById("fold");
  const label = (open) => (fold.textContent = open ? "Collapse all" : "Expand all");
  const allOpen = () => findings.every(({ element }) => element.open || element.hidden);
  fold.addEventListener("click", () => {
    const open = !allOpen();
    for (const { element } of findings) element.open = open;
    label(open);
  });
  addEventListener("hashchange", openLinked);
  filter();
  label(allOpen());
  openLinked();
}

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
