// Sorting and searching of tables. The page reads as well without it.
const LEAST_ROWS_TO_SEARCH = 25;
const collator = new Intl.Collator("en", { numeric: true });

// Null for an empty cell. A number may have thousands separators, a bound's sign, or its spread after it.
function sortKey(cell, isLabel) {
  const text = cell.textContent.trim();
  if (isLabel) return text || null;
  const number = parseFloat(text.replace(/^[<>]|,/g, ""));
  return Number.isNaN(number) ? null : number;
}

function sortBy(table, heading) {
  const isLabel = heading.classList.contains("label");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const body = table.tBodies[0];
  const keyed = Array.from(body.rows, (row) => ({ row, key: sortKey(row.cells[heading.cellIndex], isLabel) }));
  keyed.sort((one, other) => {
    if (one.key === null || other.key === null) return (one.key === null) - (other.key === null);
    return sign * (isLabel ? collator.compare(one.key, other.key) : one.key - other.key);
  });
  body.replaceChildren(...keyed.map(({ row }) => row));
  for (const each of table.tHead.rows[0].cells) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

function addSearch(table) {
  const input = Object.assign(document.createElement("input"), { type: "search", placeholder: "Find a name" });
  input.setAttribute("aria-label", input.placeholder);
  input.addEventListener("input", () => {
    const wanted = input.value.toLowerCase();
    for (const row of table.tBodies[0].rows) {
      const names = Array.from(row.querySelectorAll(".label"), (cell) => cell.textContent.toLowerCase());
      row.hidden = !names.some((name) => name.includes(wanted));
    }
  });
  table.parentElement.before(input);
}

for (const table of document.querySelectorAll("table.sortable")) {
  for (const heading of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(table, heading));
  }
  if (table.tBodies[0].rows.length >= LEAST_ROWS_TO_SEARCH && table.querySelector(".label")) addSearch(table);
}
