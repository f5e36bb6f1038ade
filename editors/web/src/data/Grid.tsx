// A page of a table. Its cells are only ever text.

import type { ComponentChildren } from "preact";
import type { Page } from "../types";
import { counted, figure } from "../words";

const PAGE = 50;

interface Props {
  label: string;
  page: Page;
  turn: (offset: number) => void;
  extra?: { heading: string; of: (row: Page["rows"][number]) => ComponentChildren };
  onColumn?: (name: string) => void;
  onRow?: (number: number) => void;
  chosen?: number;
  children?: ComponentChildren;
}

export function Grid({ label, page, turn, extra, onColumn, onRow, chosen, children }: Props) {
  const { offset, otherColumns } = page;
  return (
    <div class="grid">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <section class="scroller" tabIndex={0} aria-label={label}>
        <table>
          <thead>
            <tr>
              <th>Row</th>
              {extra && <th>{extra.heading}</th>}
              {page.columns.map((name) => (
                <th key={name}>
                  {onColumn ? (
                    <button
                      type="button"
                      class="plain link"
                      title="Count its values"
                      onClick={() => onColumn(name)}
                    >
                      {name}
                    </button>
                  ) : (
                    name
                  )}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {page.rows.map((row, at) => (
              <tr
                key={at}
                class={onRow ? (row.number === chosen ? "clickable chosen" : "clickable") : ""}
                onClick={() => row.number && onRow?.(row.number)}
              >
                <td class="quiet">
                  {onRow && row.number ? (
                    <button type="button" class="plain link" aria-label={`Record ${row.number}`}>
                      {figure(row.number)}
                    </button>
                  ) : (
                    figure(row.number ?? offset + at + 1)
                  )}
                </td>
                {extra && <td>{extra.of(row)}</td>}
                {row.cells.map((cell, place) => (
                  <td key={page.columns[place]} title={cell && cell.length > 30 ? cell : undefined}>
                    {cell}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      <footer>
        <span>
          {page.size
            ? `${figure(offset + 1)}–${figure(offset + page.rows.length)} of ${figure(page.size)}`
            : "No rows"}
        </span>
        {page.size > PAGE && (
          <>
            <button
              type="button"
              class="small"
              data-repeats
              aria-label="Previous page"
              disabled={!offset}
              onClick={() => turn(offset - PAGE)}
            >
              ‹
            </button>
            <button
              type="button"
              class="small"
              data-repeats
              aria-label="Next page"
              disabled={offset + PAGE >= page.size}
              onClick={() => turn(offset + PAGE)}
            >
              ›
            </button>
          </>
        )}
        {otherColumns.length > 0 && (
          <select
            aria-label="The columns that are not shown"
            value=""
            onChange={(event) => onColumn?.(event.currentTarget.value)}
          >
            <option value="">{counted(otherColumns.length, "more column")}, not shown</option>
            {otherColumns.map((name) => (
              <option key={name} disabled={!onColumn}>
                {name}
              </option>
            ))}
          </select>
        )}
        {children}
      </footer>
    </div>
  );
}
