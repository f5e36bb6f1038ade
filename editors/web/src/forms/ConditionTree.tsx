// A condition as a tree of groups and comparisons.

import { type Item, Menu } from "../shell/Menu";
import { startDraft } from "../state/drafts";
import { problems } from "../state/session";
import type { Comparison, Condition, GroupKind, Position } from "../types";
import { ComparisonEditor } from "./ComparisonEditor";
import { Choice } from "./controls";
import { DraftAt, GROUP_LABELS } from "./DraftView";
import { isWholeComparison } from "./filling";
import type { Movable } from "./moving";
import { usePending } from "./pending";
import { Remarks, Row } from "./Row";
import { act } from "./selection";

const FAMILY = "condition";
const KINDS = Object.keys(GROUP_LABELS) as GroupKind[];

function adding(node: string, position: Position): Item[] {
  const where = position === "inside" ? "inside" : "beside";
  const start = (group?: GroupKind) => () => startDraft({ node, position, group });
  return [
    { label: `Add a comparison ${where}`, keys: position === "inside" ? "I" : "A", act: start() },
    ...KINDS.map((kind) => ({
      label: `Add “${GROUP_LABELS[kind].toLowerCase()}” ${where}`,
      act: start(kind),
    })),
  ];
}

export function ConditionTree({ root }: { root: Condition }) {
  const isGroup = "group" in root && root.group !== "not";
  return (
    <div class="tree">
      <Node key={root.id} node={root} />
      {!isGroup && <AddButtons node={root.id} position="after" />}
    </div>
  );
}

function AddButtons({ node, position }: { node: string; position: Position }) {
  const [comparison, ...groups] = adding(node, position);
  return (
    <div class="adders">
      <button type="button" class="plain add" onClick={comparison?.act}>
        + Comparison
      </button>
      <Menu class="plain add" label="Add a group" items={() => groups}>
        + Group
      </Menu>
    </div>
  );
}

function Node({ node }: { node: Condition }) {
  const { id } = node;
  const isGroup = "group" in node;
  const part: Movable = {
    id,
    family: FAMILY,
    inside: isGroup ? { id, family: FAMILY } : undefined,
  };
  const regroup = (label: string, group: GroupKind): Item => ({
    label,
    section: 2,
    act: () => act({ action: "regroup", node: id, group }),
  });
  const items = () => [
    ...(isGroup ? adding(id, "inside") : []),
    ...adding(id, "after"),
    ...(isGroup
      ? [{ label: "Ungroup", section: 2, act: () => act({ action: "ungroup", node: id }) }]
      : [regroup("Put in a group", "any"), regroup("Negate", "not")]),
  ];
  if (!isGroup) return <Leaf part={part} items={items} comparison={node.comparison} />;
  return (
    <>
      <div class={`group is-${node.group}`}>
        <Row part={part} name="this group" items={items}>
          <Choice
            class="group-kind"
            label="kind of group"
            value={node.group}
            choices={Object.entries(GROUP_LABELS)}
            onChange={(group) => act({ action: "regroup", node: id, group: group as GroupKind })}
          />
          {node.group !== "not" && <AddButtons node={id} position="inside" />}
        </Row>
        <div class="children">
          {node.children.map((child) => (
            <Node key={child.id} node={child} />
          ))}
          <DraftAt node={id} positions={["inside"]} />
        </div>
      </div>
      <DraftAt node={id} positions={["after"]} />
    </>
  );
}

function Leaf({ part, items, comparison }: { part: Movable; items: () => Item[]; comparison: Comparison }) {
  const pending = usePending(part.id, comparison, (own) =>
    isWholeComparison(own) ? { action: "fill", node: part.id, comparison: own } : null,
  );
  return (
    <>
      <Row
        part={part}
        name="this comparison"
        items={items}
        isDraft={pending.isDraft}
        count={pending.preview?.count}
        onKeyDown={pending.forget}
      >
        <ComparisonEditor value={pending.value} onChange={pending.change} />
      </Row>
      <Remarks {...pending} problems={problems.value.filter((each) => each.node === part.id)} />
      <DraftAt node={part.id} positions={["after", "inside"]} />
    </>
  );
}
