// A picture of how the records flow: from the rule that ends their way to their port.

import { reveal } from "../forms/selection";
import type { Flow as Band, Overview } from "../types";
import { counted, figure } from "../words";

const MOST_BANDS = 6; // of one port
const [LINE, THICKEST, WIDTH] = [30, 22, 100];
const HUES = new Map([
  ["errors", "hue-error"],
  ["(discarded)", "hue-none"],
]);

/** The largest bands in their order, and one for all the others. */
function largest(bands: Band[]): Band[] {
  if (bands.length <= MOST_BANDS) return bands;
  const others = bands.toSorted((a, b) => b.count - a.count).slice(MOST_BANDS - 1);
  const count = others.reduce((sum, band) => sum + band.count, 0);
  const rest = { card: "", label: counted(others.length, "other rule"), port: "", count, sources: count };
  return [...bands.filter((band) => !others.includes(band)), rest];
}

export const portLabel = (port: string) => port.replace(/^\((.*)\)$/, "$1");

/** Each port has its own bands beside it, so that none cross, however many ports there are. */
export function Flow({ overview, show }: { overview: Overview; show: (port: string) => void }) {
  const { flows } = overview;
  const first = (port: string) => flows.findIndex((flow) => flow.port === port) + 1 || flows.length + 1;
  const ports = overview.ports
    .filter(([port, count]) => count || !HUES.has(port))
    .sort(([a], [b]) => first(a) - first(b))
    .map(([port, count]) => ({ port, count, bands: largest(flows.filter((flow) => flow.port === port)) }));
  const most = Math.max(1, ...ports.flatMap(({ bands }) => bands.map((band) => band.count)));
  return (
    <ul class="flow" aria-label="Ports">
      {ports.map(({ port, count, bands }, at) => {
        const height = Math.max(bands.length, 1) * LINE;
        return (
          <li key={port} class={HUES.get(port) ?? `hue-${at % 5}`} style={{ height: `${height}px` }}>
            <div class="sources">
              {bands.map((band) => (
                <Source key={`${band.card} ${band.label}`} band={band} />
              ))}
            </div>
            <svg viewBox={`0 0 ${WIDTH} ${height}`} preserveAspectRatio="none" aria-hidden="true">
              {bands.map((band, place) => {
                const [from, to] = [(place + 0.5) * LINE, height / 2];
                return (
                  <path
                    key={`${band.card} ${band.label}`}
                    stroke-width={Math.max(1.5, (THICKEST * band.count) / most)}
                    d={`M0 ${from} C${WIDTH / 2} ${from} ${WIDTH / 2} ${to} ${WIDTH} ${to}`}
                  />
                );
              })}
            </svg>
            <button type="button" class="destination" onClick={() => show(port)}>
              <span>{portLabel(port)}</span> <b>{figure(count)}</b>
            </button>
          </li>
        );
      })}
    </ul>
  );
}

function Source({ band: { card, label, count, sources } }: { band: Band }) {
  return (
    <p>
      <button type="button" class="plain" title={label} disabled={!card} onClick={() => reveal(card)}>
        {label}
      </button>
      <b>
        {sources === count
          ? figure(count)
          : `${figure(sources)} ${sources === 1 ? "makes" : "make"} ${figure(count)}`}
      </b>
    </p>
  );
}
