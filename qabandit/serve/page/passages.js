// The text around an answer. The API's offsets count code points, but a string's own indices count an emoji twice.
const BREAK = "\n\x1e\n";
const length = (text) => Array.from(text).length;

export class Passages {
  constructor(box, context) {
    this.box = box;
    let start = 0;
    this.parts = context.split(BREAK).map((text) => {
      const part = { text, start, end: start + length(text), element: box.appendChild(document.createElement("p")) };
      start = part.end + BREAK.length;
      return part;
    });
  }

  /** Highlight a span. Passages without it are shown only if `all` is set, or if the span is "no answer". */
  show({ start, end }, all) {
    const view = `${start} ${end} ${all}`;
    if (view === this.view) return; // Drawing again would lose the user's selection.
    this.view = view;
    for (const part of this.parts) {
      const holds = start !== null && part.start <= start && start < part.end;
      part.element.hidden = !(holds || all || start === null);
      part.element.textContent = part.text;
      if (!holds) continue;
      const characters = Array.from(part.text);
      const slice = (from, to) => characters.slice(from - part.start, to - part.start).join("");
      const mark = document.createElement("mark");
      mark.textContent = slice(start, end);
      part.element.replaceChildren(slice(part.start, start), mark, slice(end, part.end));
    }
    this.box.scrollTop = (this.box.querySelector("mark")?.offsetTop ?? 0) - this.box.clientHeight / 3;
  }

  /** What the user has selected, cut to the passage in which it starts, or null. */
  selected() {
    const selection = getSelection();
    if (selection.isCollapsed) return null;
    const range = selection.getRangeAt(0).cloneRange();
    const part = this.parts.find(({ element }) => element.contains(range.startContainer));
    if (!part) return null;
    if (!part.element.contains(range.endContainer)) range.setEnd(part.element, part.element.childNodes.length);
    const text = range.toString();
    range.setStart(part.element, 0);
    const end = part.start + length(range.toString());
    return text.trim() ? { start: end - length(text), end, text } : null;
  }

  /** Where typed words stand, whatever their case and spacing: as whole words if possible, and nearest to `near`. */
  find(typed, near) {
    const words = typed.trim().split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("\\s+");
    for (const pattern of words ? [`(?<![\\p{L}\\p{N}])${words}(?![\\p{L}\\p{N}])`, words] : []) {
      const spans = this.parts.flatMap(({ text, start }) =>
        Array.from(text.matchAll(new RegExp(pattern, "giu")), (match) => {
          const first = start + length(text.slice(0, match.index));
          return { start: first, end: first + length(match[0]) };
        }),
      );
      if (spans.length) return spans.sort((a, b) => Math.abs(a.start - near) - Math.abs(b.start - near))[0];
    }
    return null;
  }
}
