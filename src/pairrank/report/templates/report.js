// Finding and sorting. Without this script the page is complete, in ranked order.
// Unicode splits an accent from its letter, but has no such rule for these.
const PLAIN = { ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ŧ: "t", ı: "i", ŋ: "n", æ: "ae", œ: "oe", ß: "ss", þ: "th", ς: "σ", "’": "'" };
const folded = (text) => text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replace(/[^ -~]/g, (one) => PLAIN[one] ?? one);
const find = document.getElementById("find");
find.hidden = false;
find.addEventListener("input", (event) => {
  const wanted = folded(event.target.value.trim());
  for (const name of document.querySelectorAll(".items tbody th")) {
    name.parentElement.classList.toggle("unmatched", !folded(name.textContent).includes(wanted));
  }
  const count = (selector) => document.querySelectorAll(`#ranking tbody tr${selector}`).length;
  find.querySelector("output").value = wanted ? `${count(":not(.unmatched)")} of ${count("")}` : "";
});

const collator = new Intl.Collator(undefined, { numeric: true });
// A cell's first number. ">99%" lies above "99%", and an empty cell has none.
const number = (text) => parseFloat(text.replace(/[,<>]/g, "")) + ({ ">": 0.5, "<": -0.5 }[text[0]] ?? 0);

function sort(table, heading, rows) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const isText = heading.classList.contains("text");
  const keyed = rows.map((row) => ({ row, text: row.cells[heading.cellIndex].textContent }));
  const order = (a, b) => (isText ? collator.compare(a, b) : number(a) - number(b));
  keyed.sort((a, b) => !a.text - !b.text || sign * order(a.text, b.text) || 0);
  table.tBodies[0].append(...keyed.map(({ row }) => row));
  table.classList.toggle("reordered", keyed.some(({ row }, place) => row !== rows[place]));
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

for (const table of document.querySelectorAll("table")) {
  const rows = [...table.tBodies[0].rows];
  for (const heading of rows.length > 2 ? table.tHead.querySelectorAll("th") : []) {
    const button = document.createElement("button");
    button.title = "Sort by this column";
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sort(table, heading, rows));
    heading.append(button);
  }
}
