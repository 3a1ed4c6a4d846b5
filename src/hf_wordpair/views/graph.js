// One thing at a time: its neighbours as a picture, and its facts as a list. The address's hash says which thing.

const DRAWN = 16, LISTED = 100;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const things = data.things.map(([name, type, spellings], number) => ({
  number, name, type, spellings, facts: [], searched: folded([name, ...spellings].join("\n")),
}));
for (const [head, relation, tail, score, evidence] of data.facts) {
  const fact = { head: things[head], relation, tail: things[tail], score, evidence };
  for (const thing of new Set([fact.head, fact.tail])) thing.facts.push(fact);
}
const busiestFirst = things.toSorted((a, b) => b.facts.length - a.facts.length);

function add(parent, name, text = "", attributes = {}) {
  const namespace = parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(namespace, name));
  element.textContent = text;
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

function leadTo(element, thing) {
  element.style.setProperty("--hue", data.hues[thing.type]);
  element.addEventListener("click", () => (location.hash = thing.number));
  return element;
}

const link = (parent, thing) => leadTo(add(parent, "button", thing.name, { dir: "auto", title: thing.type }), thing);

// Long lists grow on request.
function list(parent, items, addItem, from = 0) {
  items.slice(from, from + LISTED).forEach(addItem);
  if (items.length <= from + LISTED) return;
  const more = add(parent, "button", `${items.length - from - LISTED} more…`);
  more.addEventListener("click", () => (more.remove(), list(parent, items, addItem, from + LISTED)));
}

function search() {
  const query = folded(byId("search").value.trim());
  const found = busiestFirst.filter((thing) => thing.searched.includes(query));
  found.sort((a, b) => (folded(b.name) === query) - (folded(a.name) === query));
  document.querySelector("output").textContent = query
    ? `${found.length} of ${things.length} things`
    : `${things.length} things, ${data.facts.length} facts`;
  byId("things").replaceChildren();
  list(byId("things"), found, (thing) => add(link(byId("things"), thing), "small", ` ${thing.facts.length}`));
  return found[0];
}

function drawThing(parent, thing, x, y) {
  const group = leadTo(add(parent, "g", "", { tabindex: 0 }), thing);
  group.addEventListener("keydown", ({ key }) => key === "Enter" && (location.hash = thing.number));
  add(group, "title", `${thing.name} · ${thing.type}`);
  const chip = add(group, "rect", "", { class: "chip", y: y - 12, height: 24, rx: 8 });
  const half = add(group, "text", shorten(thing.name, 18), { x, y: y + 4.5 }).getComputedTextLength() / 2 + 9;
  chip.setAttribute("x", x - half);
  chip.setAttribute("width", 2 * half);
}

function drawPicture(thing) {
  const neighbours = Array.from(Map.groupBy(thing.facts, (fact) => (fact.head === thing ? fact.tail : fact.head)));
  const drawn = neighbours.filter(([other]) => other !== thing).slice(0, DRAWN), picture = byId("picture");
  picture.replaceChildren();
  const lines = add(picture, "g"), captions = add(picture, "g");
  // Two columns, so that no name covers another.
  const rows = Math.ceil(drawn.length / 2), height = Math.max(rows * 56, 70);
  picture.setAttribute("viewBox", `-430 ${-height / 2} 860 ${height}`);
  drawn.forEach(([other, facts], index) => {
    const side = index % 2 ? -1 : 1, x = 335 * side, y = 56 * (Math.floor(index / 2) - (rows - 1) / 2);
    add(lines, "path", "", { d: `M0 0C${110 * side} 0 ${40 * side} ${y} ${130 * side} ${y}H${x}` });
    const [{ head, relation }] = facts, pointsRight = (head === thing) === side > 0;
    const wording = shorten(relation, 16) + (facts[1] ? ` +${facts.length - 1}` : "");
    add(captions, "text", pointsRight ? `${wording} →` : `← ${wording}`, { class: "relation", x: 185 * side, y: y + 4 });
    drawThing(picture, other, x, y);
  });
  drawThing(picture, thing, 0, 0);
  return neighbours.length > DRAWN ? ` · the surest ${DRAWN} of ${neighbours.length} neighbours are drawn` : "";
}

function quote(parent, [sentence, ends, place, score]) {
  const block = add(parent, "blockquote", "", { dir: "auto" });
  const pattern = ends.toSorted((a, b) => b.length - a.length).map((end) => end.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  sentence.split(new RegExp(`(${pattern.join("|")})`)).forEach((part, index) => add(block, index % 2 ? "b" : "span", part));
  add(block, "cite", score === null ? place : `${place} · ${score.toFixed(2)}`);
}

function listFact({ head, relation, tail, score, evidence }) {
  const details = add(byId("facts"), "details"), summary = add(details, "summary");
  link(summary, head);
  add(summary, "bdi", ` ${relation} `);
  link(summary, tail);
  add(summary, "small", ` ${score === null ? "" : `${score.toFixed(2)} · `}${evidence.length}×`);
  details.addEventListener("toggle", () => list(details, evidence, (each) => quote(details, each)), { once: true });
}

function open() {
  const thing = things[location.hash.slice(1)] ?? busiestFirst[0];
  document.querySelector("h1").textContent = thing?.name ?? "Nothing was found";
  if (!thing) return;
  byId("spellings").textContent = `${thing.type} · written ${thing.spellings.slice(0, 20).join(", ")}${drawPicture(thing)}`;
  byId("facts").replaceChildren();
  byId("facts").hidden = !thing.facts.length;
  list(byId("facts"), thing.facts, listFact);
}

byId("search").addEventListener("input", search);
byId("search").addEventListener("keydown", ({ key }) => key === "Enter" && search() && (location.hash = search().number));
addEventListener("hashchange", open);
search();
open();
