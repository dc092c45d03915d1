"""Runs a Pulumi Python program and prints its first preview in the layout of `pulumi preview --json`.

The real SDK decides every parent, provider, dependency and input. This script stands in for the
engine, so it needs no CLI, plugin or cluster. See README.md beside it.
"""

import asyncio
import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any

from google.protobuf import json_format, struct_pb2
from pulumi.runtime import mocks, settings, stack
from pulumi.runtime.proto import resource_pb2

UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
SIGNATURE = "4dabf18193072939515e22adb298388d"
ROOT_TYPE = "pulumi:pulumi:Stack"


def blinded(value: Any) -> Any:
    """A value with sorted keys and without its secrets, as the CLI prints it."""
    if isinstance(value, dict):
        return "[secret]" if SIGNATURE in value else {key: blinded(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [blinded(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


class Recorder(mocks.MockMonitor):
    """Keeps each registration as the state of a create step."""

    def __init__(self, program: Path, project: str) -> None:
        no_mocks: Any = None
        super().__init__(no_mocks)
        self.program = program
        self.prefix = f"urn:pulumi:dev::{project}::"
        self.states: list[dict[str, Any]] = []

    def RegisterResource(self, request: Any) -> Any:
        parents = request.parent.split("::")[2] if request.parent else ROOT_TYPE
        urn = self.prefix + ("" if parents == ROOT_TYPE else f"{parents}$") + f"{request.type}::{request.name}"
        is_provider = request.type.startswith("pulumi:providers:")
        inputs = json_format.MessageToDict(request.object)
        provider = request.provider
        if request.custom and not is_provider and not provider:
            package, version = request.type.split(":")[0], request.version.replace(".", "_")
            provider = f"{self.prefix}pulumi:providers:{package}::default_{version}::{UNKNOWN}"
        lines = [frame.pc.line for frame in request.stackTrace.frames if frame.pc.uri == self.program.as_uri()]
        state = {
            "urn": urn,
            "custom": request.custom,
            "type": request.type,
            "inputs": blinded(inputs),
            "parent": request.parent,
            "dependencies": sorted(request.dependencies),
            "provider": provider,
            "propertyDependencies": {
                name: sorted(of.urns) for name, of in sorted(request.propertyDependencies.items())
            },
            "sourcePosition": f"project:///{self.program.name}#{lines[0]}" if lines else "",
        }
        self.states.append({key: value for key, value in state.items() if value or key == "custom"})
        outputs = struct_pb2.Struct()
        outputs.update(inputs)
        return resource_pb2.RegisterResourceResponse(urn=urn, id=UNKNOWN if is_provider else "", object=outputs)


async def record(program: Path, project: str) -> list[dict[str, Any]]:
    recorder = Recorder(program, project)
    settings.configure(
        mocks.MockSettings(
            monitor=recorder,
            monitor_features=set(recorder.GetDeploymentInfo(None).supportedFeatures),
            engine=mocks.MockEngine(None),
            project=project,
            stack="dev",
            dry_run=True,
            organization="organization",
            callbacks=None,
        )
    )

    def run_program() -> None:
        runpy.run_path(str(program))

    await stack.run_in_stack(run_program)
    return recorder.states


def main() -> None:
    # The SDK would copy the path into each provider's inputs.
    os.environ.pop("KUBECONFIG", None)
    directory = Path(sys.argv[1]).resolve()
    states = asyncio.run(record(directory / "__main__.py", directory.parent.name))
    steps = [{"op": "create", "urn": state["urn"], "newState": state} for state in states]
    print(json.dumps({"steps": steps, "changeSummary": {"create": len(steps)}}, indent=4))


if __name__ == "__main__":
    main()
