// Sorting, search and unfolding for each long table. Cells are only ever read as text.
(() => {
  "use strict";
  const STEP = 500;
  const collator = new Intl.Collator(undefined, { numeric: true });
  const count = (n) => n.toLocaleString("en");

  function enliven(box) {
    const body = box.querySelector("tbody");
    const headings = [...box.querySelectorAll("thead th")];
    const search = box.querySelector("input");
    const status = box.querySelector("[role=status]");
    const more = box.querySelector(".table-foot button");
    const original = [...body.rows].map((row) => {
      const cells = [...row.cells].map((cell) => cell.textContent);
      return { row, cells, text: cells.join("\n").toLowerCase() };
    });
    let ordered = original;
    let limit = original.filter(({ row }) => !row.hidden).length;

    function show(most = limit) {
      const query = search ? search.value.trim().toLowerCase() : "";
      let found = 0;
      for (const { row, text } of ordered) {
        const hidden = !text.includes(query) || ++found > most;
        if (row.hidden !== hidden) row.hidden = hidden;
      }
      const left = found - most;
      const matches = query ? `${count(found)} of ${count(original.length)} columns match. ` : "";
      status.textContent = matches + (left > 0 ? `Showing ${count(most)} of ${count(found)}.` : "");
      more.hidden = left <= 0;
      more.textContent = left > STEP ? `Show ${STEP} more` : "Show all";
    }

    // Clicks go through one direction, the other, and the page's own order. Blanks stay last.
    function sortBy(heading, index) {
      const numeric = "numeric" in heading.dataset;
      const cycle = numeric ? ["descending", "ascending"] : ["ascending", "descending"];
      const direction = cycle[cycle.indexOf(heading.getAttribute("aria-sort")) + 1];
      for (const other of headings) other.removeAttribute("aria-sort");
      ordered = original;
      if (direction) {
        heading.setAttribute("aria-sort", direction);
        const sign = direction === "ascending" ? 1 : -1;
        const key = ({ cells }) => (numeric ? parseFloat(cells[index]) : cells[index]);
        const blank = (value) => value === "" || Number.isNaN(value);
        const compare = numeric ? (a, b) => a - b : collator.compare;
        ordered = original
          .map((entry) => [key(entry), entry])
          .sort(([a], [b]) => blank(a) - blank(b) || sign * compare(a, b) || 0)
          .map(([, entry]) => entry);
      }
      body.replaceChildren();
      show();
      for (const { row } of ordered) body.append(row);
    }

    headings.forEach((heading, i) => heading.addEventListener("click", () => sortBy(heading, i)));
    search?.addEventListener("input", () => show());
    more.addEventListener("click", () => show((limit += STEP)));
    addEventListener("beforeprint", () => show(Math.max(limit, STEP)));
    addEventListener("afterprint", () => show());
    show();
  }

  document.querySelectorAll(".long-table").forEach(enliven);
})();
