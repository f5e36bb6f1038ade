// Starts the page.

import { render } from "preact";
import { App } from "./shell/App";
import { guardAgainstSlips } from "./shell/slips";
import { open, watch } from "./state/disk";
import { lookAtRun } from "./state/run";
import { given, type Refusal, request } from "./state/server";
import { sentence } from "./words";
import "./style/base.css";
import "./style/forms.css";
import "./style/data.css";
import "./style/text.css";

Object.assign(given, await request("start"));
const chosen = new URLSearchParams(location.hash.slice(1));
const [rules, data] = [chosen.get("rules") ?? given.rules, chosen.get("data") ?? given.data];
const fault =
  rules || data
    ? await open(rules, data).then(
        () => "",
        (error: Refusal) => sentence(error),
      )
    : "";
render(<App fault={fault} />, document.getElementById("app") as HTMLElement);
guardAgainstSlips();
watch();
lookAtRun();
