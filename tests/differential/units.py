"""Writes a random, valid Terragrunt repository. Each unit depends only on earlier ones, so there is no cycle."""

import json
import os
import random
from dataclasses import dataclass, field
from pathlib import Path

# Every module declares these. Terraform parses what it is given for `any`, so text needs its own type.
VARIABLES = {
    "unit": "string",
    "text0": "string",
    "text1": "string",
    "text2": "string",
    "number": "number",
    "flag": "bool",
    "list0": "any",
    "list1": "any",
    "map0": "any",
    "map1": "any",
}
MODULES = ["alpha", "beta"]
MODULE = "".join(
    f'variable "{name}" {{\n  type    = {kind}\n  default = null\n}}\n' for name, kind in VARIABLES.items()
) + (
    'output "text" { value = "from-${coalesce(var.text0, "nothing")}" }\n'
    'output "list" { value = var.list0 == null ? ["none"] : var.list0 }\n'
    'output "map" { value = { unit = var.unit, inner = { flag = var.flag == true } } }\n'
)
STATE = """
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_repo_root()}/states/${get_path_from_repo_root()}/terraform.tfstate" }
}
"""
WORDS = ['"red"', '"green"', '"blue-${1 + 2}"', '""', 'upper("low")']
# What any file may call.
CALLS = [
    "get_terragrunt_dir()",
    "get_original_terragrunt_dir()",
    "get_repo_root()",
    "get_path_from_repo_root()",
    "get_path_to_repo_root()",
    'get_env("NOT_SET_ANYWHERE", "fallback")',
    'find_in_parent_folders("nowhere.hcl", "none")',
    'find_in_parent_folders("settings.yaml")',
    'yamldecode(file(find_in_parent_folders("settings.yaml"))).colour',
    'read_terragrunt_config(find_in_parent_folders("account.hcl")).locals.here',
    'read_terragrunt_config(find_in_parent_folders("account.hcl")).locals.caller',
    'read_terragrunt_config(find_in_parent_folders("account.hcl")).inputs.text1',
    'read_terragrunt_config("nowhere.hcl", { locals = { a = "absent" } }).locals.a',
    'jsondecode(read_tfvars_file(find_in_parent_folders("shared.tfvars"))).size',
    'join(",", get_terraform_commands_that_need_vars())',
    'constraint_check("1.4.2", ">= 1.2, < 2.0") ? "new" : "old"',
    'trimspace(file("note.txt"))',
]
ACCOUNT = """
locals {
  here   = basename(get_terragrunt_dir())
  caller = basename(get_original_terragrunt_dir())
}
inputs = { text1 = "account-${local.here}" }
"""


@dataclass
class File:
    """One of Terragrunt's files while it is written."""

    chance: random.Random
    texts: list[str] = field(default_factory=lambda: WORDS + CALLS)
    lists: list[str] = field(default_factory=list)
    maps: list[str] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)

    def text(self) -> str:
        # What was added last tells the most.
        return self.chance.choice(self.texts[self.chance.choice([0, max(0, len(self.texts) - 8)]) :])

    def items(self) -> str:
        return self.chance.choice([*self.lists, "[]", f"[{self.text()}]", f"[{self.text()}, {self.text()}]"])

    def entries(self, depth: int = 0) -> str:
        if self.maps and self.chance.random() < 0.3:
            return self.chance.choice(self.maps)
        parts = {"a": self.text(), "b": self.text(), "items": self.items(), "on": self.chance.choice(["true", "false"])}
        if depth < 2:
            parts["inner"] = self.entries(depth + 1)
        kept = [f"{key} = {value}" for key, value in parts.items() if self.chance.random() < 0.6]
        return "{ " + ", ".join(kept) + " }"

    def add_locals(self) -> None:
        lines = []
        for number in range(3):
            lines.append(f"  l{number} = {self.text()}\n")
            self.texts.append(f"local.l{number}")
        self.chance.shuffle(lines)
        self.blocks.append("locals {\n" + "".join(lines) + "}\n")

    def add_dependency(self, label: str, path: str) -> None:
        mocks = '  mock_outputs = { text = "mock" }\n' if self.chance.random() < 0.5 else ""
        self.blocks.append(f'dependency "{label}" {{\n  config_path = "{path}"\n{mocks}}}\n')
        outputs = f"dependency.{label}.outputs"
        self.texts += [f"{outputs}.text", f"{outputs}.map.unit", f'try({outputs}.absent, "caught")']
        self.lists.append(f"{outputs}.list")
        self.maps.append(f"{outputs}.map")

    def add_inputs(self, always: str = "") -> None:
        values = {f"text{number}": self.text() for number in range(3)}
        values |= {f"list{number}": self.items() for number in range(2)}
        values |= {f"map{number}": self.entries() for number in range(2)}
        values |= {"number": str(self.chance.randrange(3)), "flag": self.chance.choice(["true", "false"])}
        lines = [f"  {name} = {value}\n" for name, value in values.items() if self.chance.random() < 0.6]
        self.blocks.append("inputs = {\n" + always + "".join(lines) + "}\n")

    def write(self, path: Path) -> None:
        write(path, "\n".join(self.blocks))
        write(path.parent / "note.txt", f"beside {path.parent.name}\n")


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


class Repository:
    """Its units lie below `live`, and the files that they include above it."""

    def __init__(self, seed: int, top: Path) -> None:
        self.chance = random.Random(seed)
        self.top = top
        self.root_name = self.chance.choice(["root.hcl", "root.hcl", "terragrunt.hcl"])
        self.units: list[Path] = []
        # Those for the second included file.
        self.strategies = ["shallow", "deep", "no_merge"]

    def write(self) -> None:
        for module in MODULES:
            write(self.top / "modules" / module / "main.tf", MODULE)
        write(self.top / "settings.yaml", "colour: grey\n")
        write(self.top / "shared.tfvars", 'size = "large"\n')
        write(self.top / "live/account.hcl", ACCOUNT)
        write(self.top / "live/west/settings.yaml", "colour: pink\n")
        self.write_included(self.top / self.root_name, is_root=True)
        self.write_unit(self.top / "live/base")
        self.write_included(self.top / "common/more.hcl", is_root=False)
        for number in range(self.chance.randint(2, 3)):
            self.write_unit(self.top / "live" / self.chance.choice(["east", "west", "west/inner"]) / f"unit{number}")
        if self.chance.random() < 0.6:
            self.write_stack(self.top / "live/stack")

    def write_included(self, path: Path, is_root: bool) -> None:
        file = File(self.chance)
        file.texts += ["path_relative_to_include()", "path_relative_from_include()", "get_parent_terragrunt_dir()"]
        file.add_locals()
        if is_root:
            file.blocks.append(STATE)
        elif self.chance.random() < 0.5:
            file.add_dependency("base", "${get_repo_root()}/live/base")
            # A file that is not merged cannot see its own dependencies.
            self.strategies.remove("no_merge")
        else:
            file.blocks.append('dependencies {\n  paths = ["${get_repo_root()}/live/base"]\n}\n')
        file.add_inputs("  unit = get_path_from_repo_root()\n" if is_root else "")
        file.write(path)

    def add_includes(self, file: File) -> None:
        name = "" if self.root_name == "terragrunt.hcl" else f'"{self.root_name}"'
        includes = [("root", f"find_in_parent_folders({name})", ["shallow", "deep"])]
        if self.units and self.chance.random() < 0.6:
            includes.append(("more", '"${get_repo_root()}/common/more.hcl"', self.strategies))
        self.chance.shuffle(includes)
        is_bare = len(includes) == 1 and self.chance.random() < 0.3
        for label, path, strategies in includes:
            strategy = self.chance.choice(strategies)
            is_exposed = self.chance.random() < 0.5
            file.blocks.append(
                ("include {\n" if is_bare else f'include "{label}" {{\n')
                + f'  path = {path}\n  merge_strategy = "{strategy}"\n'
                + f"  expose = {json.dumps(is_exposed)}\n}}\n"
            )
            argument = "" if len(includes) == 1 else f'"{label}"'
            file.texts += [f"path_relative_to_include({argument})", f"get_parent_terragrunt_dir({argument})"]
            if is_exposed:
                file.texts.append("include.locals.l2" if is_bare else f"include.{label}.locals.l2")

    def write_unit(self, directory: Path, written_in: Path | None = None) -> None:
        """A stack's unit is written in one directory, and runs in another."""
        file = File(self.chance)
        if written_in:
            file.texts += ["values.word", 'try(values.absent, "no value")']
        self.add_includes(file)
        if self.chance.random() < 0.3:
            file.blocks.append('feature "mode" {\n  default = "plain"\n}\n')
            file.texts.append("feature.mode.value")
        file.add_locals()
        module = self.chance.choice(MODULES)
        up = os.path.relpath(self.top, directory)
        source = self.chance.choice([f"{up}/modules/{module}", f"{up}/modules//{module}", None])
        if source:
            file.blocks.append(f'terraform {{\n  source = "{source}"\n}}\n')
        else:
            write((written_in or directory) / "main.tf", MODULE)
        paths = []
        for number, earlier in enumerate(self.units):
            path, kind = os.path.relpath(earlier, directory), self.chance.random()
            if kind < 0.35:
                file.add_dependency(f"d{number}", path)
            elif kind < 0.5:
                paths.append(path)
            elif kind < 0.6:
                file.blocks.append(f'dependency "d{number}" {{\n  config_path = "{path}"\n  enabled = false\n}}\n')
        if paths:
            file.blocks.append(f"dependencies {{\n  paths = {json.dumps(paths)}\n}}\n")
        file.add_inputs()
        file.write((written_in or directory) / "terragrunt.hcl")
        self.units.append(directory)

    def write_stack(self, directory: Path) -> None:
        """One unit, and perhaps a stack that holds another."""
        is_hidden = self.chance.random() < 0.7
        self.write_unit(directory / (".terragrunt-stack/one" if is_hidden else "one"), self.top / "catalog/one")
        text = 'locals {\n  word = "stack-${basename(get_terragrunt_dir())}"\n}\n'
        text += 'unit "one" {\n  source = "../../catalog/one"\n  path = "one"\n  values = { word = local.word }\n'
        text += f"  no_dot_terragrunt_stack = {json.dumps(not is_hidden)}\n}}\n"
        if self.chance.random() < 0.5:
            self.write_unit(directory / ".terragrunt-stack/inner/.terragrunt-stack/two", self.top / "catalog/two")
            block = '{0} "{1}" {{\n  source = "${{get_repo_root()}}/catalog/{1}"\n  path = "{1}"\n  values = {2}\n}}\n'
            text += block.format("stack", "inner", '{ outer = "outer" }')
            inner = block.format("unit", "two", '{ word = "${values.outer}-inner" }')
            write(self.top / "catalog/inner/terragrunt.stack.hcl", inner)
        write(directory / "terragrunt.stack.hcl", text)
