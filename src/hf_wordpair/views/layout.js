// Draws one record: wraps its text, stacks the entities over each line, and runs the arcs over the entities.
// Each line has an SVG whose y = 0 is the top of the text, so that everything stacks upwards, into negative y.

const CHIP = 17, ENTITY_LANE = 22, ARC_LANE = 18, ARC_LIFT = 15, CORNER = 7, PORT = 12, GUTTER = 10;
const SIGNS = { correct: "✓ ", spurious: "✗ ", missed: "○ " };
const ruler = document.createElement("canvas").getContext("2d");
const words = new Intl.Segmenter(undefined, { granularity: "word" });

function draw(box, text, entities, relations) {
  const style = getComputedStyle(box);
  const width = box.clientWidth;
  Object.assign(ruler, { font: `${style.fontSize} ${style.fontFamily}`, wordSpacing: style.wordSpacing });
  const lines = wrap(text, width - 2 * GUTTER, entities);
  Object.assign(ruler, { font: `600 11px ${style.fontFamily}`, wordSpacing: "0px" });
  box.replaceChildren();
  for (const line of lines) {
    line.element = box.appendChild(document.createElement("div"));
    line.element.className = "line";
    line.element.dir = line.direction;
    line.element.textContent = text.slice(line.start, line.end).replace(/\s/g, " ");
  }
  // Every measurement comes before any drawing, so that the browser lays the text out once.
  const chips = new Map(entities.map((entity) => [entity, measure(entity, lines)]));
  for (const relation of relations) connect(relation, chips.get(relation.head), chips.get(relation.tail));
  for (const line of lines.filter((line) => line.pieces.length)) {
    const [previous, next] = line.direction === "rtl" ? [width + GUTTER, -GUTTER] : [-GUTTER, width + GUTTER];
    const svg = shape(line.element, "svg");
    const height = drawArcs(svg, line, drawEntities(svg, line, width), { previous, next }, width);
    line.element.style.paddingTop = `${height + (line === lines[0] ? 0 : 10)}px`;
  }
}

// Lines break at spaces, or between the words of a script with none, and outside entities where they can.
function wrap(text, width, entities) {
  const inside = new Uint8Array(text.length + 1);
  for (const { start, end } of entities) inside.fill(1, start + 1, end);
  const lines = [];
  for (let start = 0; start < text.length; start = lines.at(-1).end) {
    const ahead = text.slice(start, start + 600).match(/.*\n?/)[0] || text[start];
    const fits = (length) => ruler.measureText(ahead.slice(0, length).trimEnd()).width <= width;
    let length = bisect(ahead.length, (index) => !fits(index + 1));
    if (length < ahead.length) {
      const cuts = Array.from(words.segment(ahead), (word) => word.index).filter((cut) => cut > length / 2 && cut <= length);
      const spaced = cuts.filter((cut) => /\s/.test(ahead[cut - 1]));
      const choices = spaced.length ? spaced : cuts.filter((cut) => !/\p{P}/u.test(ahead[cut]));
      length = choices.findLast((cut) => !inside[start + cut]) ?? choices.at(-1) ?? Math.max(length, 1);
    }
    if (text.codePointAt(start + length - 1) > 0xffff) length += 1;
    const opensParagraph = start === 0 || text[start - 1] === "\n";
    const direction = opensParagraph ? directionOf(ahead) : lines.at(-1).direction;
    lines.push({ start, end: start + length, direction, pieces: [], arcs: [] });
  }
  return lines;
}

// By most of its letters, since a paragraph may well open with a name in another script.
function directionOf(paragraph) {
  const count = (pattern) => paragraph.match(pattern)?.length ?? 0;
  return 2 * count(/[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/gu) > count(/\p{L}/gu) ? "rtl" : "ltr";
}

// Where scripts of both directions mix, a span's words lie in several runs with others between them.
function runsOf(range, origin) {
  const runs = [];
  for (const { left, right } of Array.from(range.getClientRects()).sort((a, b) => a.left - b.left)) {
    if (runs.length && left - origin < runs.at(-1).right + 1) runs.at(-1).right = right - origin;
    else runs.push({ left: left - origin, right: right - origin });
  }
  return runs.sort((a, b) => b.right - b.left - (a.right - a.left));
}

// The first index below `count` that passes `test`, or `count`.
function bisect(count, test) {
  let low = 0, high = count;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

// Gives each line its pieces of the entity, and returns the first piece, where the arcs end.
function measure(entity, lines) {
  const pieces = [], range = new Range();
  for (let at = bisect(lines.length, (index) => lines[index].end > entity.start); lines[at]?.start < entity.end; at++) {
    const line = lines[at];
    range.setStart(line.element.firstChild, Math.max(entity.start, line.start) - line.start);
    range.setEnd(line.element.firstChild, Math.min(entity.end, line.end) - line.start);
    for (const run of runsOf(range, line.element.getBoundingClientRect().left)) {
      pieces.push({ mark: entity, line, ...run, isFirst: !pieces.length, ports: [] });
      line.pieces.push(pieces.at(-1));
    }
  }
  return pieces[0];
}

// An arc between two lines leaves the earlier at its end and enters the later at its start.
function connect(relation, head, tail) {
  const ends = [{ piece: head, other: tail }, { piece: tail, other: head, arrow: true }];
  for (const end of ends) end.piece.ports.push(end);
  if (head.line === tail.line) head.line.arcs.push({ mark: relation, ends });
  else for (const end of ends) end.piece.line.arcs.push({ mark: relation, ends: [end] });
}

function drawEntities(svg, line, width) {
  const lanes = [], linked = [];
  for (const piece of line.pieces.sort((a, b) => a.right - a.left - (b.right - b.left))) {
    const { mark, left, right } = piece;
    const wording = piece.isFirst ? mark : { ...mark, note: "continued" };
    const half = (piece.half = captionWidth(wording) / 2 + 5);
    // A chip steps aside from the arcs of the chips below it, as long as it still touches its span.
    const middle = (left + right) / 2, distance = (x) => Math.abs(x - middle);
    const clearance = (below) => half + 2 + Math.min(below.half, (PORT * below.ports.length) / 2);
    const places = [middle, ...linked.flatMap((below) => [below.x + clearance(below), below.x - clearance(below)])]
      .map((x) => clamp(x, half - GUTTER, width + GUTTER - half));
    const free = places.filter(
      (x) => distance(x) < middle - left + half - 8 && linked.every((below) => Math.abs(below.x - x) > clearance(below) - 1),
    );
    const x = (piece.x = free.sort((a, b) => distance(a) - distance(b))[0] ?? places[0]);
    if (piece.ports.length) linked.push(piece);
    const y = -11 - ENTITY_LANE * takeLane(lanes, Math.min(left, x - half), Math.max(right, x + half));
    piece.top = y - CHIP / 2;
    const group = markGroup(svg, mark);
    shape(group, "rect", { class: "wash", x: left - 1, y: 2, width: right - left + 2, height: 23, rx: 4 });
    if (left < x - half - 2 || x + half + 2 < right) {
      shape(group, "path", { d: `M${left} ${y + 8}v-4q0 -4 4 -4H${right - 4}q4 0 4 4v4` });
    }
    shape(group, "rect", { class: "chip", x: x - half, y: piece.top, width: 2 * half, height: CHIP, rx: 5 });
    caption(group, wording, x, y);
  }
  return lanes.length * ENTITY_LANE;
}

function drawArcs(svg, line, base, edges, width) {
  const goal = ({ other }) => (other.line === line ? other.x : other.line.start < line.start ? edges.previous : edges.next);
  for (const piece of line.pieces) {
    // Leftward arcs take the left ports and the longest the innermost, so that arcs of one chip do not cross.
    piece.ports.sort((a, b) => Math.sign(goal(a) - piece.x) - Math.sign(goal(b) - piece.x) || goal(b) - goal(a));
    const step = Math.min(PORT, (2 * piece.half - 6) / piece.ports.length);
    piece.ports.forEach((port, index) => (port.x = piece.x + step * (index - (piece.ports.length - 1) / 2)));
  }
  for (const arc of line.arcs) [arc.from, arc.to] = [arc.ends[0].x, arc.ends[1]?.x ?? goal(arc.ends[0])];
  const lanes = [], captions = [];
  for (const { mark, ends, from, to } of line.arcs.sort((a, b) => Math.abs(a.from - a.to) - Math.abs(b.from - b.to))) {
    // Half an arc says where its other half is.
    const far = ends[1] ? "" : ` ${ends[0].arrow ? "from" : "to"} ${shorten(ends[0].other.mark.text, 16)}`;
    const wording = { ...mark, note: (mark.note + far).trim() };
    const half = captionWidth(wording) / 2 + 3, reach = Math.abs(to - from), side = Math.sign(to - from);
    const middle = ends[1] ? (from + to) / 2 : from + side * Math.min(reach / 2, half + 24);
    const x = clamp(middle, half - GUTTER, width + GUTTER - half);
    // A caption too wide for its arc sits on top of it, in the next lane.
    const perched = 2 * half + 2 * CORNER > reach;
    const lane = takeLane(lanes, Math.min(from, to, x - half), Math.max(from, to, x + half), perched ? 2 : 1);
    const y = -base - ARC_LIFT - ARC_LANE * lane, bend = Math.min(CORNER, reach / 2);
    const landing = ends[1] ? `H${to - side * bend}Q${to} ${y} ${to} ${y + bend}V${ends[1].piece.top}` : `H${to}`;
    const group = markGroup(svg, mark);
    shape(group, "path", { d: `M${from} ${ends[0].piece.top}V${y + bend}Q${from} ${y} ${from + side * bend} ${y}${landing}` });
    for (const end of ends.filter((end) => end.arrow)) {
      shape(group, "path", { class: "tip", d: `M${end.x} ${end.piece.top - 1.5}l-2.5 -5h5z` });
    }
    captions.push({ mark, wording, x, half, y: perched ? y - 9 : y });
  }
  // Captions come last, so that no arc strikes one through.
  for (const { mark, wording, x, y, half } of captions) {
    const group = markGroup(svg, mark);
    shape(group, "rect", { class: "plate", x: x - half, y: y - 7, width: 2 * half, height: 14, rx: 4 });
    caption(group, wording, x, y);
  }
  return Math.max(base, ...captions.map(({ y }) => 9 - y));
}

// Reserves the lowest `count` lanes that lie above everything already placed between `left` and `right`.
function takeLane(lanes, left, right, count = 1) {
  const lowest = lanes.findLastIndex((lane) => lane.some(([from, to]) => from < right + 2 && left - 2 < to)) + 1;
  for (let lane = lowest; lane < lowest + count; lane++) (lanes[lane] ??= []).push([left, right]);
  return lowest;
}

function markGroup(svg, mark) {
  const group = shape(svg, "g", { class: mark.context ? "context" : "" });
  if (mark.status) group.dataset.status = mark.status;
  else if (mark.hue) group.style.setProperty("--hue", mark.hue);
  shape(group, "title").textContent = mark.description;
  return Object.assign(group, { mark });
}

function caption(group, mark, x, y) {
  const text = shape(group, "text", { x, y: y + 4 });
  text.textContent = captionText(mark);
  if (mark.note) shape(text, "tspan").textContent = ` ${mark.note}`;
}

function shape(parent, name, attributes = {}) {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", name));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

const captionText = (mark) => (SIGNS[mark.status] ?? "") + shorten(mark.label, 30);
const captionWidth = (mark) => ruler.measureText(`${captionText(mark)} ${mark.note}`.trim()).width;
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
