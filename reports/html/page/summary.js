// The button that copies the summary for a ticket.

import { button, element } from "./dom.js";

const LABEL = "Copy summary";

/** @param {string} markdown */
export function copyButton(markdown) {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(markdown);
      made.textContent = "Copied";
      setTimeout(() => made.replaceChildren(LABEL), 2000);
    } catch {
      // A page that came over plain HTTP has no clipboard, so the reader copies it.
      const text = element(
        "textarea",
        { id: "summary", "aria-label": "Summary", rows: "12" },
        markdown,
      );
      document.getElementById("summary")?.remove();
      document.querySelector("main")?.prepend(text);
      text.select();
    }
  };
  const made = button(LABEL, copy, {
    id: "copy",
    title: "As Markdown, for a ticket",
    "aria-live": "polite",
  });
  return made;
}
