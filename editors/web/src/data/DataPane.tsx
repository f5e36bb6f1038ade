// The data: the flow, and a table for the input, each port, each total and the errors.

import { useState } from "preact/hooks";
import { isCounting, overview, params, tryParam, uncounted, view } from "../state/session";
import { extent, figure, sentence } from "../words";
import { Flow, portLabel } from "./Flow";
import { Records } from "./Records";

const [FLOW, INPUT] = ["(flow)", "(input)"];

export function DataPane() {
  const [chosen, choose] = useState(FLOW);
  const found = overview.value;
  const tabs: [string, number | null][] = found
    ? [[FLOW, null], [INPUT, found.read], ...found.ports, ...found.totals]
    : [];
  const tab = tabs.some(([name]) => name === chosen) ? chosen : FLOW;
  return (
    <section class="pane data-pane" aria-label="Data" aria-busy={isCounting.value}>
      <nav class="tabs" aria-label="Tables">
        {tabs.map(([name, count]) => (
          <button
            key={name}
            type="button"
            class="plain"
            aria-current={name === tab}
            onClick={() => choose(name)}
          >
            {portLabel(name)}{" "}
            {count !== null && (
              <span class={name === "errors" && count ? "error" : "quiet"}>{figure(count)}</span>
            )}
          </button>
        ))}
      </nav>
      {found && tab !== FLOW ? (
        <Records key={tab} table={tab} />
      ) : (
        <div class="scroller padded">
          <Params />
          {found && <p class="quiet">Where the records go, of {extent(found)}.</p>}
          {found ? (
            <Flow overview={found} show={choose} />
          ) : (
            <p class="empty">{uncounted.value ? sentence(uncounted.value) : "Reading the data…"}</p>
          )}
          {found?.notes.map((note) => (
            <p key={note} class="remark">
              {note}
            </p>
          ))}
        </div>
      )}
    </section>
  );
}

function Params() {
  return (
    <div class="fields params">
      {view.value?.params?.map(({ name, isRequired }) => (
        <label key={name}>
          Try {name} as
          <input
            placeholder={isRequired ? "needed" : "its default"}
            defaultValue={params.value[name]}
            onChange={(event) => tryParam(name, event.currentTarget.value)}
          />
        </label>
      ))}
    </div>
  );
}
