// What a change does to the records of the sample, against the saved file.

import { portLabel } from "../data/Flow";
import type { Changes, Replies, Rereading } from "../types";
import { counted, extent, figure } from "../words";

export function Moves({ changes }: { changes: Replies["changes"] }) {
  if ("why" in changes) return <p>{changes.why}</p>;
  return "readBefore" in changes.found ? (
    <OtherRecords changes={changes} found={changes.found} />
  ) : (
    <SameRecords changes={changes} found={changes.found} />
  );
}

function SameRecords({ changes, found }: { changes: Changes; found: Exclude<Changes["found"], Rereading> }) {
  const isElsewhere = found.differs && !found.changed;
  return (
    <>
      <p>
        Against the saved file, {counted(found.changed, "record")} would change, of {extent(changes)}.
        {isElsewhere && <b> The output would still differ, in its columns or its totals.</b>}
      </p>
      <ul>
        {found.moves.map(({ from, to, count }) => (
          <li key={`${from} ${to}`}>
            {counted(count, "record")} from <b>{from}</b> to <b>{to}</b>
          </li>
        ))}
        {found.fields.map(({ field, count }) => (
          <li key={field}>
            <b>{field}</b> changes in {counted(count, "record")}
          </li>
        ))}
      </ul>
      {found.differs && (
        <details open={isElsewhere}>
          <summary>Details and examples</summary>
          <pre>{found.text}</pre>
        </details>
      )}
    </>
  );
}

function OtherRecords({ changes, found }: { changes: Changes; found: Rereading }) {
  return (
    <>
      <p>
        <b>The data would be read in another way.</b> The saved file reads{" "}
        {counted(found.readBefore, "record")}, and these rules {extent(changes)}.
      </p>
      <ul>
        <li>
          Of what comes out, {counted(found.gone, "record")} would be gone or changed, and{" "}
          {figure(found.added)} new or changed
        </li>
        {found.ports.map(([port, before, after]) => (
          <li key={port}>
            <b>{portLabel(port)}</b> goes from {figure(before)} to {counted(after, "record")}
          </li>
        ))}
        {found.lostColumns.length > 0 && (
          <li>Columns that are no longer read: {found.lostColumns.join(", ")}</li>
        )}
        {found.newColumns.length > 0 && <li>New columns: {found.newColumns.join(", ")}</li>}
      </ul>
    </>
  );
}
