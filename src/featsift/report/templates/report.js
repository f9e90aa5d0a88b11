// Sorting, search and folding for each long table. Cells are only ever read as text.
(() => {
  "use strict";
  const STEP = 500;
  const collator = new Intl.Collator(undefined, { numeric: true });
  const count = (n) => n.toLocaleString("en");
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const words = (text) => text.toLowerCase().split(/[\s_.-]+/).filter(Boolean);

  // How well a row answers a search, from 0 for the name itself; -1 if it does not. Case and the
  // marks between words count for nothing. A row also answers to a whole verdict, grade or kind.
  function matcher(query) {
    const parts = words(query);
    const whole = parts.join("");
    if (!whole) return ({ cells }) => (cells[0].includes(query) ? 0 : -1);
    return ({ name, cells }) => {
      if (name.startsWith(whole)) return name === whole ? 0 : 1;
      if (parts.every((part) => name.includes(part))) return 2;
      return cells.includes(query.toLowerCase()) ? 3 : -1;
    };
  }

  // The entries by a heading's column. Blanks stay last.
  function sorted(entries, heading) {
    const sign = heading.getAttribute("aria-sort") === firstDirection(heading) ? 1 : -1;
    const order = heading.dataset.order?.split(" ");
    const numeric = "numeric" in heading.dataset;
    const key = (text) => {
      if (order) return order.includes(text) ? order.indexOf(text) : NaN;
      return numeric ? -parseFloat(text) : text;
    };
    const blank = (value) => value === "" || Number.isNaN(value);
    const compare = order || numeric ? (a, b) => a - b : collator.compare;
    return entries
      .map((entry) => [key(entry.cells[heading.cellIndex]), entry])
      .sort(([a], [b]) => blank(a) - blank(b) || sign * compare(a, b) || 0)
      .map(([, entry]) => entry);
  }

  function firstDirection({ dataset }) {
    return "numeric" in dataset || "order" in dataset ? "descending" : "ascending";
  }

  function enliven(box) {
    const body = box.querySelector("tbody");
    const search = box.querySelector("input");
    const status = box.querySelector("[role=status]");
    const foot = box.querySelector(".table-foot");
    const [progress, more, fewer] = foot.children;
    const entries = [...body.rows].map((row) => {
      const cells = [...row.cells].map((cell) => cell.textContent);
      cells[0] = row.cells[0].firstChild?.textContent ?? ""; // without its note
      return { row, cells, name: words(cells[0]).join("") };
    });
    const folded = entries.filter(({ row }) => !row.hasAttribute("data-fold")).length;
    let limit = folded;
    let found = entries;

    function find() {
      const query = search?.value.trim() ?? "";
      const match = matcher(query);
      const heading = box.querySelector("[aria-sort]");
      found = entries
        .map((entry) => [match(entry), entry])
        .filter(([rank]) => rank >= 0)
        .sort(([a], [b]) => a - b)
        .map(([, entry]) => entry);
      if (heading) found = sorted(found, heading);
      status.textContent =
        query && `${count(found.length)} of ${count(entries.length)} columns match “${query}”.`;
      show();
    }

    function show(most = limit) {
      const rows = found.slice(0, most).map(({ row }) => row);
      for (const row of rows) row.removeAttribute("data-fold");
      const left = found.length - rows.length;
      body.replaceChildren(...rows);
      foot.hidden = found.length <= folded;
      progress.textContent = `Showing ${count(rows.length)} of ${count(found.length)}.`;
      more.textContent = left > STEP ? `Show ${STEP} more` : left ? "Show all" : "Show fewer";
      fewer.hidden = !left || most === folded;
    }

    // One button stays throughout, so that the keyboard never loses its place.
    function fold() {
      show((limit = folded));
      more.focus();
      more.scrollIntoView({ block: "nearest" });
    }

    // Clicks go through one direction, the other, and the page's own order.
    function sortBy(heading) {
      const cycle = ["ascending", "descending"];
      if (firstDirection(heading) !== cycle[0]) cycle.reverse();
      const direction = cycle[cycle.indexOf(heading.getAttribute("aria-sort")) + 1];
      box.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
      if (direction) heading.setAttribute("aria-sort", direction);
      find();
    }

    for (const heading of box.querySelectorAll("thead th")) {
      const button = make("button", { type: "button", onclick: () => sortBy(heading) });
      button.setAttribute("aria-label", `Sort by ${heading.textContent}`);
      heading.append(button);
    }
    search?.addEventListener("input", find);
    more.addEventListener("click", () => (limit < found.length ? show((limit += STEP)) : fold()));
    fewer.addEventListener("click", fold);
    addEventListener("pageshow", find);
    addEventListener("beforeprint", () => show(Math.max(limit, STEP)));
    addEventListener("afterprint", () => show());
    status.parentElement.hidden = false;
    find();
  }

  // A table that is wider than the page scrolls sideways, and only then says so.
  function watchWidth(box) {
    const table = box.querySelector("table");
    const hint = make("p", { className: "hint", textContent: "Scroll sideways for the rest." });
    const update = () => {
      hint.hidden = table.offsetWidth <= box.offsetWidth + 1;
      box.classList.toggle("scrolls", !hint.hidden);
    };
    box.before(hint);
    update();
    const observer = new ResizeObserver(() => requestAnimationFrame(update));
    observer.observe(box);
    observer.observe(table);
  }

  document.documentElement.classList.add("scripted");
  addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll(".long-table").forEach(enliven);
    document.querySelectorAll(".scroll").forEach(watchWidth);
  });
})();
