// Filters, highlighting, and drawing each record as it nears the screen. A record's table is its data.

const FRAME_HEIGHT = 720;
const main = document.querySelector("main"), counter = document.querySelector("output");
const total = counter.textContent;
const records = new Map(Array.from(main.children, (article) => [article, article.querySelector(".text").textContent]));
const stale = new Set();
const byId = (id) => document.getElementById(id);
const found = new Highlight();
CSS.highlights.set("found", found);
let passes = () => true, sought = null;

function drawRecord(article) {
  if (!stale.delete(article)) return;
  const text = records.get(article);
  // Records count code points, and JavaScript counts UTF-16 units.
  const units = [0];
  for (const character of text) units.push(units.at(-1) + character.length);
  const marks = Array.from(article.querySelector("table").rows, (row) => ({
    ...row.dataset,
    label: row.dataset.entity ?? row.dataset.relation,
    text: row.cells[0].textContent,
    note: byId("scores")?.checked ? row.querySelector(".score").textContent : "",
    description: Array.from(row.cells, (cell) => cell.textContent).filter(Boolean).join(" · "),
    context: !passes(row.dataset),
  }));
  const relations = marks.filter((mark) => "relation" in mark && !mark.context);
  for (const relation of relations) Object.assign(relation, { head: marks[relation.head], tail: marks[relation.tail] });
  const ends = new Set(relations.flatMap(({ head, tail }) => [head, tail]));
  const entities = marks.filter((mark) => "entity" in mark && (!mark.context || ends.has(mark)));
  for (const entity of entities) Object.assign(entity, { start: units[entity.start], end: units[entity.end] });
  draw(article.querySelector(".text"), text, entities, relations);
  for (const { firstChild: line } of sought ? article.querySelectorAll(".line") : []) {
    for (const { index, 0: match } of line.data.matchAll(sought)) {
      found.add(new StaticRange({ startContainer: line, startOffset: index, endContainer: line, endOffset: index + match.length }));
    }
  }
}

const nearScreen = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && drawRecord(entry.target)),
  { root: document, rootMargin: "1000px" },
);

function redraw() {
  nearScreen.disconnect();
  found.clear();
  for (const article of records.keys()) {
    stale.add(article);
    nearScreen.observe(article);
  }
}

function applyFilters() {
  const pressed = Array.from(document.querySelectorAll("[aria-pressed=true]"), (button) => button.dataset);
  const allows = (mark, ...groups) => {
    const chosen = pressed.filter((choice) => groups.some((group) => group in choice));
    return !chosen.length || chosen.some((choice) => groups.some((group) => group in mark && choice[group] === mark[group]));
  };
  const [least, most] = [+(byId("least")?.value ?? 0), +(byId("most")?.value ?? 1)], isBounded = least > 0 || most < 1;
  // What was missed has no score, and is not hidden by one.
  const isWithin = ({ score }) => score === undefined || (least <= +score && +score <= most);
  passes = (mark) => allows(mark, "entity", "relation") && allows(mark, "status", "mistake") && isWithin(mark);
  const words = byId("search").value.trim().split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  sought = words[0] ? new RegExp(words.join("\\s+"), "giu") : null;
  for (const [article, text] of records) {
    const hasMark = () => Array.from(article.querySelector("table").rows).some((row) => passes(row.dataset));
    const isFound = !sought || `${article.querySelector("summary").textContent}\0${text}`.search(sought) >= 0;
    article.hidden = !isFound || ((pressed.length > 0 || isBounded) && !hasMark());
  }
  const isNarrowed = pressed.length || isBounded || sought;
  counter.textContent = isNarrowed ? `${main.querySelectorAll("article:not([hidden])").length} of ${total}` : total;
  if (byId("bounds")) byId("bounds").textContent = isBounded ? `${least.toFixed(2)}–${most.toFixed(2)}` : "";
  redraw();
}

// Pointing at a relation lights its two ends; pointing at an entity lights its relations and their ends.
function highlight({ target }) {
  document.querySelector(".pointing")?.classList.remove("pointing");
  const mark = target.closest("g")?.mark;
  if (!mark) return;
  const article = target.closest("article"), groups = Array.from(article.querySelectorAll("g"));
  const family = groups.map(({ mark }) => [mark, mark.head, mark.tail]).filter((members) => members.includes(mark));
  const lit = new Set(family.flat());
  for (const group of groups) group.classList.toggle("lit", lit.has(group.mark));
  article.classList.add("pointing");
}

for (const button of document.querySelectorAll("button")) {
  button.addEventListener("click", () => {
    button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") !== "true");
    applyFilters();
  });
}
byId("scores")?.addEventListener("change", redraw);
for (const id of ["search", "least", "most"]) byId(id)?.addEventListener("input", applyFilters);
document.addEventListener("pointerover", highlight);
addEventListener("beforeprint", () => main.querySelectorAll("article:not([hidden])").forEach(drawRecord));

let drawnWidth;
new ResizeObserver(() => {
  if (frameElement) frameElement.style.height = `${Math.min(document.body.offsetHeight + 1, FRAME_HEIGHT)}px`;
  if (drawnWidth !== main.clientWidth) redraw();
  drawnWidth = main.clientWidth;
}).observe(document.body);
