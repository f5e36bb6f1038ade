// A picture of how the records flow: from the rule that ends their way to their port.

import { reveal } from "../forms/selection";
import type { Overview } from "../types";
import { figure } from "../words";

const MOST_FLOWS = 12;
const [LINE, THICKEST, WIDTH] = [30, 22, 100];

type Flow = Overview["flows"][number];

/** The largest flows in their order, and for each port one for all its others. */
function largest(flows: Flow[]): Flow[] {
  const kept = new Set(flows.toSorted((a, b) => b.count - a.count).slice(0, MOST_FLOWS));
  const others = new Map<string, number>();
  for (const flow of flows)
    if (!kept.has(flow)) others.set(flow.port, (others.get(flow.port) ?? 0) + flow.count);
  return [
    ...flows.filter((flow) => kept.has(flow)),
    ...[...others].map(([port, count]) => ({ card: "", label: "other rules", port, count })),
  ];
}

export const portLabel = (port: string) => port.replace(/^\((.*)\)$/, "$1");

export function Flow({ overview, show }: { overview: Overview; show: (port: string) => void }) {
  const flows = largest(overview.flows);
  const ports = overview.ports.filter(([port, count]) => count || !["errors", "(discarded)"].includes(port));
  // In the order of their first flows, so that few bands cross.
  const first = (port: string) => flows.findIndex((flow) => flow.port === port) + 1 || flows.length + 1;
  ports.sort(([a], [b]) => first(a) - first(b));
  const height = Math.max(flows.length, ports.length) * LINE;
  const most = Math.max(1, ...flows.map((flow) => flow.count));
  const middle = (at: number, count: number) => ((at + 0.5) * height) / count;
  const place = (port: string) => ports.findIndex(([name]) => name === port);
  const colour = (port: string) =>
    ({ errors: "hue-error", "(discarded)": "hue-none" })[port] ?? `hue-${place(port) % 5}`;
  return (
    <div class="flow" style={{ height: `${height}px` }}>
      <ul aria-label="Where each record's way ends">
        {flows.map((flow) => (
          <li key={`${flow.card} ${flow.label} ${flow.port}`}>
            <button
              type="button"
              class="plain"
              title={`${flow.label} → ${portLabel(flow.port)}`}
              disabled={!flow.card}
              onClick={() => reveal(flow.card)}
            >
              {flow.label}
            </button>
            <b>{figure(flow.count)}</b>
          </li>
        ))}
      </ul>
      <svg viewBox={`0 0 ${WIDTH} ${height}`} preserveAspectRatio="none" aria-hidden="true">
        {flows.map((flow, at) => {
          const [from, to] = [middle(at, flows.length), middle(place(flow.port), ports.length)];
          return (
            <path
              key={`${flow.card} ${flow.label} ${flow.port}`}
              class={colour(flow.port)}
              stroke-width={Math.max(1.5, (THICKEST * flow.count) / most)}
              d={`M0 ${from} C${WIDTH / 2} ${from} ${WIDTH / 2} ${to} ${WIDTH} ${to}`}
            />
          );
        })}
      </svg>
      <ul class="ports" aria-label="Ports">
        {ports.map(([port, count]) => (
          <li key={port}>
            <button type="button" class={colour(port)} onClick={() => show(port)}>
              <span>{portLabel(port)}</span> <b>{figure(count)}</b>
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
