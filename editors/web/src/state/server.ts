// Requests to the server, and whether it answers.

import { signal } from "@preact/signals";
import type { Complaint, Replies, Request, Start } from "../types";

export const token = new URLSearchParams(location.search).get("token") ?? "";

// The server works for each tab apart, so that none cuts off another's counting.
const tab = sessionStorage.getItem("tab") ?? crypto.randomUUID();
sessionStorage.setItem("tab", tab);

export const isConnected = signal(true);

export class Refusal extends Error implements Complaint {
  readonly hint: string | null;

  constructor(
    readonly status: number,
    complaint: Complaint,
  ) {
    super(complaint.message);
    this.hint = complaint.hint ?? null;
  }
}

export const CHANGED_ON_DISK = 409;
export const SUPERSEDED = 410;

/** Rejects with a Refusal, and with nothing else. */
export async function request<Name extends keyof Replies>(
  name: Name,
  body: Request = {},
): Promise<Replies[Name]> {
  const address = `/api/${name}?token=${encodeURIComponent(token)}`;
  const response = await fetch(address, { method: "POST", body: JSON.stringify({ ...body, tab }) }).catch(
    () => null,
  );
  // A server that was started again has another token.
  isConnected.value = response !== null && response.status !== 403;
  if (!response || !isConnected.value) throw new Refusal(0, { message: "the server does not answer" });
  const answer = await response
    .json()
    .catch(() => ({ message: "rulelang met a fault; the terminal has the details" }));
  if (!response.ok) throw new Refusal(response.status, answer);
  return answer;
}

/** What never changes while the page is open. It is filled in before anything is drawn. */
export const given = {} as Start;
