// Numbers and messages in words.

import type { Complaint, Overview } from "./types";

export const figure = (count: number) => count.toLocaleString("en");

export const counted = (count: number, noun: string) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

export const sentence = ({ message, hint }: Complaint) => (hint ? `${message}; ${hint}` : message);

export function extent({ read, isWhole, files }: Pick<Overview, "read" | "isWhole" | "files">) {
  const records = counted(read, "record");
  if (isWhole) return `all ${records}`;
  return files > 1 ? `a sample: ${records} from the starts of the files` : `a sample: the first ${records}`;
}
