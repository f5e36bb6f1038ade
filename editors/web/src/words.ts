// Numbers and messages in words.

import type { Complaint } from "./types";

export const figure = (count: number) => count.toLocaleString("en");

export const counted = (count: number, noun: string) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

export const sentence = ({ message, hint }: Complaint) => (hint ? `${message}; ${hint}` : message);

export const extent = ({ read, isWhole }: { read: number; isWhole: boolean }) =>
  isWhole ? `all ${counted(read, "record")}` : `a sample: the first ${counted(read, "record")}`;
