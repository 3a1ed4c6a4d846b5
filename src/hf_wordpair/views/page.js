// Filters, highlighting, and drawing each record as it nears the screen. A record's table is its data.

const FRAME_HEIGHT = 720;
const main = document.querySelector("main"), counter = document.querySelector("output");
const total = counter.textContent;
const records = new Map(Array.from(main.children, (article) => [article, article.querySelector(".text").textContent]));
const stale = new Set();
let passes = () => true;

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
    note: document.getElementById("scores")?.checked ? row.querySelector(".score").textContent : "",
    description: Array.from(row.cells, (cell) => cell.textContent).filter(Boolean).join(" · "),
    context: !passes(row.dataset),
  }));
  const relations = marks.filter((mark) => "relation" in mark && !mark.context);
  for (const relation of relations) Object.assign(relation, { head: marks[relation.head], tail: marks[relation.tail] });
  const ends = new Set(relations.flatMap(({ head, tail }) => [head, tail]));
  const entities = marks.filter((mark) => "entity" in mark && (!mark.context || ends.has(mark)));
  for (const entity of entities) Object.assign(entity, { start: units[entity.start], end: units[entity.end] });
  draw(article.querySelector(".text"), text, entities, relations);
}

const nearScreen = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && drawRecord(entry.target)),
  { root: document, rootMargin: "1000px" },
);

function redraw() {
  nearScreen.disconnect();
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
  passes = (mark) => allows(mark, "entity", "relation") && allows(mark, "status");
  for (const article of records.keys()) {
    const rows = Array.from(article.querySelector("table").rows);
    article.hidden = pressed.length > 0 && !rows.some((row) => passes(row.dataset));
  }
  counter.textContent = pressed.length ? `${main.querySelectorAll("article:not([hidden])").length} of ${total}` : total;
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
document.getElementById("scores")?.addEventListener("change", redraw);
document.addEventListener("pointerover", highlight);
addEventListener("beforeprint", () => main.querySelectorAll("article:not([hidden])").forEach(drawRecord));

let drawnWidth;
new ResizeObserver(() => {
  if (frameElement) frameElement.style.height = `${Math.min(document.body.offsetHeight + 1, FRAME_HEIGHT)}px`;
  if (drawnWidth !== main.clientWidth) redraw();
  drawnWidth = main.clientWidth;
}).observe(document.body);
