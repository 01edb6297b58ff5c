// What is shown, and its form in a link: #model=a&model=b&q=curl&sort=-cost&page=2. A state is never changed in place.
// A link is anyone's text, so its keys and values only ever go into Maps and Sets.

const LONGEST_QUERY = 1000;

function sortKey(sort) {
  return sort.replace(/^-/, "");
}

// `ignored` has the parts that mean nothing here. To drop one silently would pass off more rows as the answer.
function readState(fragment, layout) {
  const state = { filters: new Map(), query: "", sort: layout.sort, page: 1, ignored: [] };
  for (const [key, value] of new URLSearchParams(fragment.replace(/^#/, ""))) {
    const query = `${state.query} ${value.replace(/[\r\n]/g, " ")}`.trim();
    if (layout.filters.has(key)) state.filters.set(key, (state.filters.get(key) ?? new Set()).add(value));
    else if (key === "q" && query.length <= LONGEST_QUERY) state.query = query;
    else if (key === "sort" && layout.columns.some((column) => column.key === sortKey(value))) state.sort = value;
    else if (key === "page" && /^[1-9]\d{0,8}$/.test(value)) state.page = Number(value);
    else if (key !== "main") state.ignored.push(value === "" ? key : `${key}=${value}`);
  }
  return state;
}

function fragmentOf(pairs) {
  const text = new URLSearchParams(pairs).toString().replaceAll("%2F", "/").replaceAll("+", "%20");
  return text && `#${text}`;
}

function filterPairs(filters) {
  return [...filters].flatMap(([key, values]) => [...values].map((value) => [key, value]));
}

function writeState({ filters, query, sort, page }, layout) {
  const pairs = filterPairs(filters);
  if (query.trim()) pairs.push(["q", query.trim()]);
  if (sort !== layout.sort) pairs.push(["sort", sort]);
  if (page > 1) pairs.push(["page", page]);
  return fragmentOf(pairs);
}

function withValues(filters, key, values) {
  const changed = new Map(filters);
  if (values.length > 0) changed.set(key, new Set(values));
  else changed.delete(key);
  return changed;
}

function withToggled(filters, key, value) {
  const values = new Set(filters.get(key));
  if (!values.delete(value)) values.add(value);
  return withValues(filters, key, [...values]);
}
