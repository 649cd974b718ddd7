# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Groups a cluster's nodes by the device that wavetune finds on them.

Ray's own accelerator types would not do: they lack the Radeons, and tell neither
a partition from a whole GPU nor one CPU from another.
"""

import json
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import ray

from .._database import Database
from .._errors import Error, Record, warn
from .._program import version
from . import tasks

_SURVEY_SECONDS = 120
_NODE_LABEL = "ray.io/node-id"
_IDENTITY = ("target", "num_cu", "num_xcd")


@dataclass(eq=False)
class Group:
    """The nodes that have one type of device."""

    identity: Record
    is_gpu: bool
    cpus: dict[str, int] = field(default_factory=dict)
    """For each node's id, the CPUs that it has for one device."""

    def __str__(self) -> str:
        count = self.identity["num_cu"]
        return str(self.identity["target"]) + (f" with {count} CUs" if count else "")

    def placement(self, nodes: Iterable[str]) -> dict[str, object]:
        """The options that give a task one device of `nodes` to itself."""
        return {
            "num_gpus": int(self.is_gpu),
            "num_cpus": min(self.cpus.values()),
            "label_selector": {_NODE_LABEL: f"in({','.join(nodes)})"},
        }


def live_nodes() -> dict[str, Record]:
    return {node["NodeID"]: node for node in ray.nodes() if node["Alive"]}


def _count(node: Record, resource: str) -> int:
    return int(node["Resources"].get(resource, 0))


def _reply_of(answer: "ray.ObjectRef[tasks.Reply]") -> tasks.Reply:
    try:
        reply: tasks.Reply = ray.get(answer, timeout=0)
    except ray.exceptions.GetTimeoutError:
        ray.cancel(answer)
        raise Error(f"it died, or did not answer in {_SURVEY_SECONDS} s") from None
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise Error(f"{cause}; is it running, with wavetune installed?") from None
    if reply.error:
        raise reply.error
    return reply


def _group_of(node: Record, reply: tasks.Reply) -> Group:
    if reply.version != version():
        raise Error(f"it has wavetune {reply.version}; install {version()} there")
    if any("device" not in row for row in reply.results):
        raise Error("; ".join(reply.warnings))
    identities = [{name: row[name] for name in _IDENTITY} for row in reply.results]
    if any(identity != identities[0] for identity in identities):
        raise Error(
            "its GPUs differ, and Ray would hand out any of them; start a Ray node "
            "for each chip, with HIP_VISIBLE_DEVICES"
        )
    group = Group(identities[0], is_gpu=reply.has_gpu())
    slots = _count(node, "GPU" if group.is_gpu else "CPU")
    if not slots:
        flag = "--num-gpus" if group.is_gpu else "--num-cpus"
        raise Error(f"Ray does not offer its {group}; start it with {flag}")
    group.cpus[node["NodeID"]] = _count(node, "CPU") // (slots if group.is_gpu else 1)
    return group


def _ask(nodes: Iterable[str], device: str) -> "dict[str, ray.ObjectRef[tasks.Reply]]":
    """Surveys the nodes, and waits for those that stay alive."""
    survey = ray.remote(tasks.survey)
    answers = {
        node: survey.options(num_cpus=0, label_selector={_NODE_LABEL: node}).remote(
            device
        )
        for node in nodes
    }
    for _ in range(_SURVEY_SECONDS):
        live = [answers[node] for node in live_nodes() if node in answers]
        if not live or not ray.wait(live, num_returns=len(live), timeout=1)[1]:
            break
    return answers


def _survey(device: str) -> tuple[list[Group], list[str], bool]:
    """The groups, why each other node is in none, and whether any node has a GPU."""
    nodes = {
        key: node
        for key, node in live_nodes().items()
        if _count(node, "GPU") or _count(node, "CPU")
    }
    groups: dict[str, Group] = {}
    refusals, any_gpu = [], False
    for key, answer in _ask(nodes, device).items():
        node = nodes[key]
        has_gpu = _count(node, "GPU") > 0
        try:
            reply = _reply_of(answer)
            has_gpu = reply.has_gpu()
            group = _group_of(node, reply)
            groups.setdefault(json.dumps(group.identity), group).cpus.update(group.cpus)
        except Error as error:
            name = tasks.node_name(node["NodeManagerHostname"], key)
            refusals.append(f"the Ray node {name} is left out: {error}")
        any_gpu |= has_gpu
    return [groups[key] for key in sorted(groups)], refusals, any_gpu


def _fitting(groups: list[Group], target: str) -> list[Group]:
    """Lets the program judge the fit: it lists the entries that suit a target."""
    entries = (
        {**group.identity, "kernel": f"k{index}", "waves_per_eu": "none"}
        for index, group in enumerate(groups)
    )
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(json.dumps(entry) + "\n" for entry in entries)
        file.flush()
        kept = {row["kernel"] for row in Database(Path(file.name)).list(target=target)}
    return [group for index, group in enumerate(groups) if f"k{index}" in kept]


def find_groups(device: str, target: str | None) -> list[Group]:
    """The groups to tune on. As on one machine, `auto` prefers GPUs."""
    found, refusals, any_gpu = _survey(device)
    groups = [group for group in found if group.is_gpu]
    if device == "host" or (device == "auto" and not any_gpu):
        groups = found
    elif target:
        groups = _fitting(groups, target)
    if not groups:
        wanted = f"the target {target}" if target else f"device={device!r}"
        has = ", ".join(map(str, found)) or "no usable CPU or GPU"
        raise Error(
            "\n".join([f"no Ray node fits {wanted}; the cluster has {has}", *refusals])
        )
    for refusal in refusals:
        warn(refusal)
    return groups
