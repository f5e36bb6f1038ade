// The run over the whole input. It is followed whether or not its dialog is open, and found again after a reload.

import { computed, signal } from "@preact/signals";
import type { Request, RunStatus } from "../types";
import { enqueue } from "./actions";
import { type Refusal, request } from "./server";
import { ask, files } from "./session";

const POLL_MS = 200;

/** The server has one run at a time, which may be of other files. */
const latest = signal<RunStatus | null>(null);
/** A request to start or to cancel is on its way. */
export const isAsking = signal(false);
export const isRunning = computed(() => latest.value?.state === "running");
export const run = computed(() => {
  const [own, open] = [latest.value, files.value];
  return isRunning.value || (own?.rules === open?.rules && own?.data === open?.data) ? own : null;
});

let asked = 0;

async function follow(answer: Promise<RunStatus | null>) {
  const own = ++asked;
  const status = await answer;
  if (own !== asked) return;
  latest.value = status;
  if (status?.state === "running") setTimeout(() => own === asked && lookAtRun(), POLL_MS);
}

export async function lookAtRun() {
  await follow(request("progress")).catch(() => isRunning.peek() && setTimeout(lookAtRun, 5 * POLL_MS));
}

/** Gives the refusal, if there is one. */
async function command(send: () => Promise<RunStatus | null>): Promise<Refusal | null> {
  if (isAsking.peek()) return null;
  isAsking.value = true;
  try {
    await follow(send());
    return null;
  } catch (refusal) {
    await lookAtRun();
    return refusal as Refusal;
  } finally {
    isAsking.value = false;
  }
}

export const startRun = (settings: Request) => command(() => enqueue(() => ask("run", settings)));

export const cancelRun = () => command(() => request("cancel"));
