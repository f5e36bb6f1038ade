// The files of the folder, to choose the data and the rules from.

import { useState } from "preact/hooks";
import { useAnswer } from "../state/answer";
import { open } from "../state/disk";
import { given, type Refusal } from "../state/server";
import { files } from "../state/session";
import { sentence } from "../words";

export function Chooser({ close, fault }: { close?: () => void; fault?: string }) {
  const listing = useAnswer("files", {}).answer ?? given.files;
  const [data, setData] = useState(files.value?.data ?? given.data);
  const [rules, setRules] = useState(files.value?.rules ?? given.rules);
  const [refusal, setRefusal] = useState(fault ?? "");
  const choices = (
    name: string,
    none: string,
    own: string[],
    value: string,
    set: (value: string) => void,
  ) => (
    <fieldset>
      <legend>{name}</legend>
      {[...new Set(["", ...own, value])].map((file) => (
        <label key={file}>
          <input type="radio" name={name} checked={file === value} onChange={() => set(file)} />
          {file || <i>{none}</i>}
        </label>
      ))}
    </fieldset>
  );
  return (
    <>
      <p class="quiet">In {given.folder}</p>
      <div class="chooser">
        {choices("Data", "No data for now", listing.data, data, setData)}
        {choices("Rules", "New rules that fit the data", listing.rules, rules, setRules)}
      </div>
      <p class="error" role="alert">
        {refusal}
      </p>
      <footer>
        {close && (
          <button type="button" onClick={close}>
            Cancel
          </button>
        )}
        <button
          type="button"
          class="primary"
          onClick={() => open(rules, data).then(close, (error: Refusal) => setRefusal(sentence(error)))}
        >
          Open
        </button>
      </footer>
    </>
  );
}
