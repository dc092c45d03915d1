"""Writes a random, valid Terraform root. Each block refers only to earlier ones, so there is no cycle."""

import random
from dataclasses import dataclass, field
from pathlib import Path

MAX_DEPTH = 3
# The share of roots that use a real provider. Starting it is most of Terraform's time.
WITH_PROVIDERS = 0.4
DISGUISES = [
    "{0}",
    "[{0}, {1}]",
    '"${{jsonencode({0})}}-x"',
    "true ? null : {0}",
    "{{ key = {0} }}",
    "[for item in [{0}] : {1}]",
    "[for local in [{{ l0 = 1 }}] : local.l0]",
    "try({0}, {1})",
    '"%{{ if {0} != null }}x%{{ endif }}"',
]


@dataclass
class Module:
    """One module while it is written."""

    chance: random.Random
    directory: Path
    depth: int
    has_providers: bool
    # Terraform forbids a provider block below a call with count, for_each or depends_on.
    may_configure: bool
    blocks: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    waitable: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    provider_name: str = "kubernetes"

    def maybe(self, share: float) -> bool:
        return self.chance.random() < share

    def value(self) -> str:
        if not self.values or self.maybe(0.25):
            return '"constant"'
        return self.chance.choice(DISGUISES).format(*self.chance.choices(self.values, k=2))

    def add(self, header: str, *lines: str) -> None:
        self.blocks.append("\n".join([header + " {", *(f"  {line}" for line in lines if line), "}"]))

    def depends_on(self, share: float) -> str:
        return f"depends_on = [{self.chance.choice(self.waitable)}]" if self.waitable and self.maybe(share) else ""

    def repetition(self) -> tuple[str, str]:
        """An argument that repeats a block, or none, and the key of its first instance."""
        choices = [
            (f"count = length([{self.value()}])", "[0]"),
            (f"for_each = {{ k = {self.value()} }}", '["k"]'),
            ("count = 0", "[0]"),
        ]
        return self.chance.choice(choices) if self.maybe(0.25) else ("", "")

    def add_local(self, name: str) -> None:
        self.add("locals", f"l{name} = {self.value()}")
        self.values.append(f"local.l{name}")

    def add_data(self, name: str) -> None:
        repetition, key = self.repetition()
        extras = [
            f'provisioner "local-exec" {{ command = jsonencode({self.value()}) }}',
            f"connection {{ host = jsonencode({self.value()}) }}",
            f'lifecycle {{\nprecondition {{\ncondition = [{self.value()}, path.root] != []\nerror_message = "No."\n}}\n}}',
        ]
        extra = self.chance.choice(extras) if self.maybe(0.2) else ""
        self.add(
            f'resource "terraform_data" "r{name}"', repetition, f"input = {self.value()}", self.depends_on(0.2), extra
        )
        self.values += [f"terraform_data.r{name}{key}.id", f"terraform_data.r{name}"]
        self.waitable.append(f"terraform_data.r{name}")

    def add_kubernetes(self, name: str) -> None:
        mode = self.chance.choice(["resource", "resource", "data"])
        dynamic = f'dynamic "secret" {{\nfor_each = [{self.value()}]\ncontent {{ name = secret.key }}\n}}'
        self.add(
            f'{mode} "kubernetes_service_account_v1" "k{name}"',
            f"provider = {self.provider_name}{self.chance.choice(['', *self.aliases])}",
            f"metadata {{ name = jsonencode({self.value()}) }}",
            dynamic if mode == "resource" and self.maybe(0.3) else "",
        )
        address = f"{'data.' * (mode == 'data')}kubernetes_service_account_v1.k{name}"
        self.values.append(f"{address}.id")
        self.waitable.append(address)

    def add_provider(self, alias: str) -> None:
        named = f'alias = "{alias}"' if alias else ""
        self.add(f'provider "{self.provider_name}"', named, f"token = jsonencode({self.value()})")
        self.aliases += [f".{alias}"] if alias else []

    def add_call(self, name: str) -> None:
        (repetition, key), depends_on = self.repetition(), self.depends_on(0.2)
        may_configure = self.may_configure and not repetition and not depends_on
        child = Module(self.chance, self.directory / f"m{name}", self.depth + 1, self.has_providers, may_configure)
        passed = []
        if self.has_providers and self.maybe(0.4):
            child.aliases.append(".passed")
        if self.has_providers and self.maybe(0.3):
            child.provider_name = "cluster"
        if self.has_providers and self.aliases and self.maybe(0.4):
            child.may_configure = False
            passed.append(f"{child.provider_name} = {self.provider_name}{self.chance.choice(self.aliases)}")
        if child.aliases and self.aliases:
            passed.append(f"{child.provider_name}.passed = {self.provider_name}{self.chance.choice(self.aliases)}")
        else:
            child.aliases.clear()
        child.write()
        providers = f"providers = {{ {', '.join(passed)} }}" if passed else ""
        inputs = [f"{variable} = {self.value()}" for variable in child.inputs]
        self.add(f'module "m{name}"', f'source = "./m{name}"', repetition, depends_on, providers, *inputs)
        call = f"module.m{name}"
        for output in child.outputs:
            self.values += [f"{call}{key}.{output}"] * 2
            whole = f"{call}{key}" if key else f'{call}["{output}"]'
            self.values.append(self.chance.choice([call, f"{call}[*].{output}", whole]))
        self.waitable += [call, *(f"{call}{key}.{output}" for output in child.outputs[:1])]

    def add_providers(self) -> None:
        aliases = ", ".join(self.provider_name + alias for alias in self.aliases)
        requirement = f'source = "hashicorp/kubernetes", configuration_aliases = [{aliases}]'
        self.add("terraform", "required_providers {", f"{self.provider_name} = {{ {requirement} }}", "}")
        for alias in ("", "own"):
            if self.may_configure and self.maybe(0.8 if self.depth == 0 else 0.3):
                self.add_data(f"_token_{alias}")
                self.add_provider(alias)

    def write(self) -> None:
        for index in range(self.chance.randint(0, 3) if self.depth else 0):
            self.add(f'variable "v{index}"')
            self.inputs.append(f"v{index}")
            self.values.append(f"var.v{index}")
        if self.has_providers:
            self.add_providers()
        kinds = [self.add_data] * 3 + [self.add_local] * 2
        kinds += [self.add_call] * (2 - self.depth // 2) * (self.depth < MAX_DEPTH)
        kinds += [self.add_kubernetes] * 2 * self.has_providers
        for index in range(self.chance.randint(1, 4) if self.depth else self.chance.randint(6, 12)):
            self.chance.choice(kinds)(str(index))
        for index in range(self.chance.randint(0, 3) if self.depth else 0):
            self.add(f'output "o{index}"', f"value = {self.value()}", self.depends_on(0.2))
            self.outputs.append(f"o{index}")
        self.chance.shuffle(self.blocks)
        self.directory.mkdir(parents=True, exist_ok=True)
        (self.directory / "main.tf").write_text("\n\n".join(self.blocks) + "\n")


def write_root(seed: int, directory: Path) -> None:
    chance = random.Random(seed)
    Module(chance, directory, 0, chance.random() < WITH_PROVIDERS, may_configure=True).write()
