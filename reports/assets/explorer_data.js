"use strict";
// A table's rows, and which of them a filter, a search and a sort give. Nothing here touches the page.
// A row is its position. reports/pages/explorer_data.h describes the block that they are read from.

class NumberField {
  constructor(rows, position) {
    this.cells = rows.map((row) => row[position]);
  }

  get(row) {
    return this.cells[row];
  }

  asTexts() {
    return new TextField(this.cells.map((number) => [String(number)]), 0);
  }
}

// Each cell is a position in `texts`, or a list of them. So work on a text is done once, however many rows have it.
class TextField {
  constructor(rows, position) {
    const texts = (this.texts = [""]);
    const read = (cell) => (typeof cell === "string" ? texts.push(cell) - 1 : cell);
    this.cells = rows.map(({ [position]: cell }) => (Array.isArray(cell) ? cell.map(read) : read(cell)));
  }

  all(row) {
    return [this.cells[row]].flat().map((code) => this.texts[code]).filter(Boolean);
  }

  get(row) {
    const cell = this.cells[row];
    return typeof cell === "number" ? this.texts[cell] : this.all(row).join(", ");
  }

  asTexts() {
    return this;
  }

  // Sets `marks` to 1 for each row with a text that passes the test.
  mark(test, marks) {
    const passes = this.texts.map(test);
    if (!passes.includes(true)) return marks;
    this.cells.forEach((cell, row) => {
      if (typeof cell === "number" ? passes[cell] : cell.some((code) => passes[code])) marks[row] = 1;
    });
    return marks;
  }
}

const collator = new Intl.Collator("en", { numeric: true });

// The values that one key of a link can take. `split` gives those that a cell's text stands for.
class Facet {
  constructor(field, split = (text) => [text]) {
    this.field = field.asTexts();
    this.split = split;
    this.everywhere = this.count(this.field.cells.keys());
  }

  mark(values, marks) {
    return this.field.mark((text) => this.split(text).some((value) => values.has(value)), marks);
  }

  // How many of `rows` have each value.
  count(rows) {
    const { texts, cells } = this.field;
    const uses = new Uint32Array(texts.length);
    for (const row of rows) {
      if (typeof cells[row] === "number") uses[cells[row]]++;
      else for (const code of cells[row]) uses[code]++;
    }
    const counts = new Map();
    uses.forEach((count, code) => {
      if (count > 0) for (const value of this.split(texts[code])) counts.set(value, (counts.get(value) ?? 0) + count);
    });
    return counts;
  }

  // By name, or as `order` has them. A blank comes last.
  values(order = []) {
    const place = (value) => (order.includes(value) ? order.indexOf(value) : order.length + (value === ""));
    return (this.sorted ??= [...this.everywhere.keys()].sort((a, b) => place(a) - place(b) || collator.compare(a, b)));
  }
}

function literal(text) {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+");
}

// Words and "phrases", each perhaps after a '-'. A quote that is still open runs to the end, as while it is typed.
function searchTerms(query) {
  const distinct = new Map([...query.matchAll(/(-?)(?:"([^"]*)"?|(\S+))/g)].map((match) => [match[0], match]));
  return [...distinct.values()]
    .map(([, minus, phrase, word]) => ({ excludes: minus !== "", text: phrase ?? word, isWord: word !== undefined }))
    .filter(({ text, isWord }) => text.trim() !== "" && !(isWord && text === "-"))
    .map(({ excludes, text }) => ({ excludes, pattern: new RegExp(literal(text), "iu") }));
}

class Rows {
  #facets = new Map();
  #orders = new Map();
  #found = new Map(); // the marks of the latest search's terms, since typing changes one at a time

  constructor({ fields, rows }, layout) {
    this.count = rows.length;
    this.layout = layout;
    this.fields = Object.fromEntries(
      fields.map(([name, type], position) => [name, new (type === "number" ? NumberField : TextField)(rows, position)]),
    );
  }

  // One row, as an object.
  get(row) {
    return Object.fromEntries(Object.entries(this.fields).map(([name, field]) => [name, field.get(row)]));
  }

  varies(name) {
    const field = this.fields[name];
    return (field.varies ??= field.cells.some((_, row) => field.get(row) !== field.get(0)));
  }

  isEmpty(name) {
    return this.count === 0 || (!this.varies(name) && (this.fields[name].get(0) ?? "") === "");
  }

  facet(key) {
    if (!this.#facets.has(key)) {
      const { field = key, split } = this.layout.filters.get(key);
      this.#facets.set(key, new Facet(this.fields[field], split));
    }
    return this.#facets.get(key);
  }

  lacks(key, value) {
    return !this.facet(key).everywhere.has(value);
  }

  #search(pattern) {
    const marks = new Uint8Array(this.count);
    for (const name of this.layout.searched.keys()) this.fields[name].mark((text) => pattern.test(text), marks);
    return marks;
  }

  // Returns a function that gives the matching rows in order: under all filters, or under all but one key's.
  select({ filters, query, sort }) {
    const terms = searchTerms(query);
    this.#found = new Map(
      terms.map(({ pattern }) => [pattern.source, this.#found.get(pattern.source) ?? this.#search(pattern)]),
    );
    const tests = terms.map(({ pattern, excludes }) => ({ marks: this.#found.get(pattern.source), wants: +!excludes }));
    for (const [key, values] of filters)
      tests.push({ key, marks: this.facet(key).mark(values, new Uint8Array(this.count)), wants: 1 });
    const order = this.#order(sort);
    return (ignored = null) =>
      tests
        .filter(({ key }) => key !== ignored)
        .reduce((rows, { marks, wants }) => rows.filter((row) => marks[row] === wants), order);
  }

  // For each row a number to sort by, or null for a blank.
  #ranks({ key, field = key, rank }) {
    const source = this.fields[field];
    if (rank) return source.cells.map((_, row) => rank((name) => this.fields[name].get(row)));
    if (source instanceof NumberField) return source.cells;
    const texts = [...new Set(source.texts)].filter(Boolean).sort(collator.compare);
    const places = new Map(texts.map((text, place) => [text, place]));
    return source.cells.map((code) => places.get(source.texts[code]) ?? null);
  }

  // Blanks come last either way, and rows that tie keep the order of their trials.
  #order(sort) {
    if (!this.#orders.has(sort)) {
      const sign = sort.startsWith("-") ? -1 : 1;
      const ranks = this.#ranks(this.layout.columns.find(({ key }) => key === sortKey(sort)));
      const compare = (a, b) => (a === null || b === null ? (a === null) - (b === null) : sign * (a - b));
      this.#orders.set(sort, [...ranks.keys()].sort((a, b) => compare(ranks[a], ranks[b])));
    }
    return this.#orders.get(sort);
  }
}
