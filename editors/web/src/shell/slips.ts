// Slips of the hand that the browser would take at their word.

const isMac = /Mac|iP/.test(navigator.platform);

export function guardAgainstSlips() {
  // A double click is one click, unless the button is one to press again and again. Its second half would
  // otherwise act twice, or on whatever the first has put under the pointer.
  addEventListener(
    "click",
    (event) => {
      const button = (event.target as Element).closest("button");
      if (event.detail < 2 || !button || button.matches("[data-repeats], [aria-pressed]")) return;
      event.preventDefault();
      event.stopPropagation();
    },
    { capture: true },
  );
  // These keys move a part, so one that cannot move must not leave the page. On a Mac they go by words.
  addEventListener("keydown", (event) => {
    if (!isMac && event.altKey && ["ArrowLeft", "ArrowRight"].includes(event.key)) event.preventDefault();
  });
}
