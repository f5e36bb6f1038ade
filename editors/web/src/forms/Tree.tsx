// A hierarchy as a tree, with how many records were looked up at each node or below it.

import { useState } from "preact/hooks";
import { useAnswer } from "../state/answer";
import type { Branch, TreeNode } from "../types";
import { figure } from "../words";

const PAGE = 50;
// A branch with more nodes than this starts with them closed.
const FEW = 8;
const OPEN_LEVELS = 2;

interface View {
  name: string;
  onlyHits: boolean;
  occasion: unknown;
}

function useBranch({ name, onlyHits, occasion }: View, node: string | null) {
  const [offset, setOffset] = useState(PAGE);
  const { answer } = useAnswer("branch", occasion ? { table: name, node, offset, onlyHits } : null, occasion);
  return { branch: answer, more: () => setOffset(offset * 2) };
}

function Nodes({
  view,
  branch,
  more,
  level,
}: {
  view: View;
  branch: Branch;
  more: () => void;
  level: number;
}) {
  const left = branch.size - branch.nodes.length;
  return (
    <ul>
      {branch.nodes.map((node) => (
        <Node
          key={node.name}
          {...{ view, node, level }}
          startsOpen={level < OPEN_LEVELS && branch.size <= FEW}
        />
      ))}
      {left > 0 && (
        <li>
          <button type="button" class="plain link" onClick={more}>
            Show more of the other {figure(left)}
          </button>
        </li>
      )}
    </ul>
  );
}

function Node(props: { view: View; node: TreeNode; level: number; startsOpen: boolean }) {
  const { view, node, level } = props;
  const [isOpen, setOpen] = useState(props.startsOpen);
  const { branch, more } = useBranch(isOpen && node.children ? view : { ...view, occasion: null }, node.name);
  return (
    <li>
      <div class="node" title={`Row ${node.row}`}>
        {node.children ? (
          <button type="button" class="plain" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {node.name}
          </button>
        ) : (
          <span>{node.name}</span>
        )}
        {node.hits != null && <b class={node.hits ? "" : "none"}>{figure(node.hits)}</b>}
      </div>
      {branch && <Nodes {...{ view, branch, more }} level={level + 1} />}
    </li>
  );
}

/** Null with no `occasion`, and while the rules do not check: then there is no tree, only a table. */
export function useTree(name: string, occasion: unknown) {
  const [onlyHits, setOnlyHits] = useState(false);
  const view = { name, onlyHits, occasion };
  const { branch, more } = useBranch(view, null);
  if (!branch) return null;
  return (
    <div class="grid">
      <section class="scroller hierarchy" aria-label={`The tree of ${name}`}>
        <Nodes {...{ view, branch, more }} level={0} />
      </section>
      <footer>
        <label>
          <input type="checkbox" checked={onlyHits} onChange={() => setOnlyHits(!onlyHits)} />
          Only nodes with hits
        </label>
        <span class="quiet">A node's hits are the records looked up at it or below it.</span>
      </footer>
    </div>
  );
}
