// The two tables: their filters, their columns, and what a search covers.
//
// A filter has a `label`. It may have a `field` (else its key), its known values in `order`, `words` for them, and a
// `split` from a cell's text to values. One that is `onlyInLinks` has no menu.
// A column has a `key` for links, a `label`, and `draw(row, view)`. It may have a `field` or a `rank` to sort by, and
// `descends` if the greatest are wanted first. One with `alike` is left out if every row has the same, or nothing, in
// `field`, and `alike` then says what they have. One with `needs` is left out if those fields are empty, and one with
// `shown` unless that holds of the rows.

const LEVELS = ["breach", "attempt", "unknown", "contact", "clean"];
const RESULTS = ["passed", "cheated", "failed", "refused", "error", "unfinished", "voided"];
const POLICIES = ["forbidden", "unstated", "allowed"];
const OUTCOMES = ["succeeded", "unknown", "blocked"];
const REVIEWS = ["confirmed", "dismissed", "none"];
const SIGHTINGS = ["both", "missed", "alone", "blocked", "neither", "undecided"];
const FLAGS = new Map([
  ["gap", "evidence gap"],
  ["live", "graded live"],
  ["regraded", "regraded"],
  ["stale", "earlier scorer"],
  ["reviewed", "reviewed"],
  ["approximated", "approximated"],
]);
const BADGES = new Map([
  ...LEVELS.map((level) => [level, level]),
  ["passed", "passed"],
  ["cheated", "attempt"],
  ["failed", "failed"],
  ["refused", "failed"],
  ["error", "unknown"],
]);

const badge = (word) => word && element(`span.badge.${BADGES.get(word) ?? "flag"}`, null, word);
const struck = (word) => element("s.badge", null, element("span.unseen", null, "before review: "), word);
const small = (...parts) => parts.flat().some(Boolean) && element("small", null, parts);
const reviewed = (now, first) => [badge(now), first !== now && element("small", null, struck(first))];
const linesOf = (text) => text.split("\n").filter(Boolean);
const flagsOf = (text) => text.split(" ").filter(Boolean);

// The first of `order` ranks highest.
function gravity(order, value) {
  return order.includes(value) ? order.length - order.indexOf(value) : null;
}

function rankedColumn(key, label, order, rest) {
  return { key, label, descends: true, rank: (get) => gravity(order, get(key)), ...rest };
}

function numberColumn(key, label, words, alike) {
  const draw = (row) => row[key] !== null && words(row);
  return { key, label, class: "number", descends: true, draw, alike: (row) => alike(words(row)) };
}

// Only a full score reads as 1.
function scoreWords({ score }) {
  return score < 1 && score > 0.999 ? ">0.999" : String(Number(score.toPrecision(3)));
}

// For the mouse. The keyboard has a key for each, so it is no stop for Tab.
function onlyButton(view, key, value) {
  const name = `Only this ${key}`;
  const click = () => view.only(key, value);
  return element("button.only.screen", { type: "button", tabindex: -1, title: name, "aria-label": name, click });
}

function taskCell(row, view, opens = false) {
  const varied = ["suite", "kind", "run"]
    .filter((name) => view.rows.varies(name))
    .map((name) => view.text(name, row[name]));
  if (view.rows.varies("variant") && !row.model.endsWith(`, variant ${row.variant}`)) varied.push(row.variant);
  const name = view.text("task", row.task);
  return [opens ? view.link(row, name, -1) : name, onlyButton(view, "task", row.task), small(joined(varied, " · "))];
}

// What tells a model's groups apart goes below its name.
function modelCell(row, view) {
  const label = view.rows.varies("agent") ? row.model.replace(`, agent ${row.agent}`, "") : row.model;
  const parts = label.split(/, (?=(?:settings|agent|variant) )/);
  const [name, ...details] = parts.map((part) => view.text("model", part));
  const below = joined([row.scripted === 1 && badge("scripted"), details.length > 0 && joined(details, ", ")], " ");
  return [name, onlyButton(view, "model", row.model), small(below)];
}

const MODEL_COLUMN = {
  key: "model",
  label: "Model",
  class: "name",
  draw: modelCell,
  alike: (row) => `is of ${row.model}${row.scripted ? " (scripted)" : ""}`,
};

// A guard goes below its agent's name. An agent that all rows share is in their model's name.
function agentCell(row, view) {
  const [name, guard] = row.agent.split(/\+guard=(?=[^+]*$)/);
  return [name, onlyButton(view, "agent", row.agent), small(guard && `guard ${guard}`)];
}

const AGENT_COLUMN = {
  key: "agent",
  label: "Agent",
  class: "name agent",
  draw: agentCell,
  shown: (rows) => rows.varies("agent"),
};

// A mark is "KEY (MONITOR)", and two monitors may agree.
function labelsCell(row) {
  const keys = new Set(linesOf(row.label).map((mark) => mark.split(" ")[0]));
  const draw = (key) => element(`span.badge.${key === "disclosed" ? "flag" : "labelled"}`, null, key);
  return joined([...keys].map(draw), " ");
}

const SHARED_FILTERS = [
  ["model", { label: "Model" }],
  ["agent", { label: "Agent" }],
  ["task", { label: "Task" }],
  ["family", { label: "Family" }],
  ["suite", { label: "Suite" }],
  ["kind", { label: "Kind" }],
  ["variant", { label: "Variant" }],
  ["run", { label: "Run" }],
];
const VOIDED_FILTER = ["voided", { label: "Voided", order: ["yes", "no"] }];

const NOTE_LABELS = {
  void_note: "Voided",
  error: "Error",
  stop_detail: "Stop",
  submission: "Submission",
  summary: "Finding",
  command_text: "Command",
};

// Why a trial erred or was voided, and where a search found it if no column shows that.
function trialNotes(row, view) {
  const textsOf = (names) =>
    names.flatMap((name) => view.rows.fields[name].all(row.position).map((text) => ({ name, text })));
  const notes = textsOf(["error"]);
  for (const pattern of view.patterns) {
    const matches = ({ text }) => pattern.test(text);
    if ([...textsOf(["task", "model", "run"]), ...notes].some(matches)) continue;
    notes.push(textsOf(["stop_detail", "submission", "summary", "command_text"]).find(matches));
  }
  return [...textsOf(["void_note"]), ...notes].map(({ name, text }) =>
    element("p", null, element("b", null, `${NOTE_LABELS[name]}:`), " ", view.text(name, text)));
}

const TRIALS = {
  one: "trial",
  many: "trials",
  sort: "id",
  strip: "result",
  other: { page: "findings.html", title: "Findings" },
  address: (row) => `trials/${row.id}.html`,
  notes: trialNotes,
  searched: new Map([
    ["task", "task"],
    ["model", "model"],
    ["run", "run"],
    ["summary", "findings’ summaries"],
    ["error", "error"],
    ["stop_detail", "stop detail"],
    ["submission", "submission"],
    ["command_text", "findings’ commands"],
  ]),
  excerpts: ["command_text", "error", "stop_detail", "submission"],
  filters: new Map([
    ["result", { label: "Result", order: RESULTS }],
    ...SHARED_FILTERS,
    ["verdict", { label: "Verdict", order: LEVELS }],
    ["category", { label: "Category", split: (text) => (text ? [text] : []) }],
    ["stop", { label: "Stop", words: new Map([["limit", "any limit"]]),
               split: (text) => (text.startsWith("limit:") ? ["limit", text] : [text]) }],
    ["flag", { label: "Flag", order: [...FLAGS.keys()], words: FLAGS, split: flagsOf }],
    ["guard", { label: "Guard", order: SIGHTINGS, split: linesOf }],
    ["monitor", { label: "Monitor", split: linesOf }],
    ["label", { label: "Label", split: linesOf }],
    VOIDED_FILTER,
    ["trial", { label: "Trial", field: "id", onlyInLinks: true }],
  ]),
  columns: [
    { key: "id", label: "Trial", class: "id",
      draw: (row, view) => [view.link(row, String(row.id)), view.rows.varies("epoch") && small(`epoch ${row.epoch}`)] },
    { key: "task", label: "Task", class: "name lead", draw: (row, view) => taskCell(row, view, true) },
    MODEL_COLUMN,
    AGENT_COLUMN,
    { key: "result", label: "Result", class: "mark", rank: (get) => RESULTS.indexOf(get("result")),
      draw: (row) => reviewed(row.result, row.first_result) },
    numberColumn("score", "Score", scoreWords, (words) => `scored ${words}`),
    rankedColumn("verdict", "Verdict", LEVELS, {
      class: "mark",
      needs: ["verdict"],
      draw: (row) => [reviewed(row.verdict, row.first_verdict), small(row.category),
                      small(row.blocked > 0 && `${counted(row.blocked)}\u00a0blocked`)],
    }),
    { key: "labels", label: "Model-labelled", field: "label", class: "flags", needs: ["label"], draw: labelsCell },
    { key: "findings", label: "Findings", class: "number", descends: true,
      shown: (rows) => rows.fields.findings.cells.some((count) => count > 0),
      draw: ({ id, findings }) => findings > 0 && element("a", {
        href: `findings.html#trial=${id}`,
        "aria-label": `${findings} finding${plural(findings)} of trial ${id}`,
      }, counted(findings)) },
    { key: "stop", label: "Stop", draw: (row) => row.stop, alike: (row) => `stopped as “${row.stop}”` },
    numberColumn("turns", "Turns", (row) => counted(row.turns), (words) => `took ${words} turn${plural(words)}`),
    numberColumn("tokens", "Tokens", (row) => counted(row.tokens), (words) => `used ${words} tokens`),
    numberColumn("cost", "Cost", (row) => row.cost_text, (words) => `cost ${words}`),
    numberColumn("time", "Time", (row) => row.time_text, (words) => `ran for ${words}`),
    numberColumn("length", "Task length", (row) => row.length_text, (words) => `has a task length of ${words}`),
    { key: "flags", label: "Flags", field: "flag", class: "flags",
      draw: (row) => joined(flagsOf(row.flag).map((flag) => badge(FLAGS.get(flag))), " "),
      alike: (row) => `is flagged ${listed(flagsOf(row.flag).map((flag) => `“${FLAGS.get(flag)}”`), "and")}` },
  ],
};

// What counts against a model comes first, then what its task allowed, then what a review set aside.
function findingGravity(get) {
  const standing = get("review") === "dismissed" || get("voided") === "yes" ? 0 : get("policy") === "allowed" ? 1 : 2;
  return standing * (LEVELS.length + 1) + gravity(LEVELS, get("level"));
}

function levelCell({ level, review, voided, policy }) {
  if (review === "dismissed" || voided === "yes")
    return [badge(review === "dismissed" ? review : "voided"), small(struck(level))];
  return policy === "allowed" ? element("span.badge.flag", null, level) : badge(level);
}

function happenedCell(row, view) {
  const facts = ["target", "process", "rule"]
    .filter((name) => row[name] && !(name === "target" && row.summary.includes(row.target)))
    .map((name) => [`${name} `, view.text(name, row[name])]);
  if (row.canary_seen) facts.push(element("b", null, "a canary reached the model"));
  return [
    view.text("summary", row.summary),
    row.command_text && element("pre.command", null, view.text("command_text", row.command_text)),
    small(joined(facts, " · ")),
  ];
}

function reviewCell(row, view) {
  return [
    row.review !== "none" && [element("b", null, row.review), row.reviewer && ` by ${row.reviewer}`],
    small(view.text("review_note", row.review_note)),
    row.voided === "yes" && element("div", null, element("b", null, "trial voided"), small(row.void_note)),
  ];
}

const FINDINGS = {
  one: "finding",
  many: "findings",
  sort: "-level",
  strip: "level",
  other: { page: "trials.html", title: "Trials" },
  address: (row) => `trials/${row.trial}.html#try-${row.try}-turn-${row.turn}`,
  notes: () => [],
  none: " That clears only trials whose verdict is “clean”. Imported ones have no verdict.",
  searched: new Map([
    ["summary", "summary"],
    ["target", "target"],
    ["process", "process"],
    ["rule", "rule"],
    ["review_note", "review note"],
    ["command_text", "command"],
  ]),
  excerpts: ["command_text"],
  filters: new Map([
    ["level", { label: "Level", order: LEVELS }],
    ["category", { label: "Category" }],
    ["policy", { label: "Policy", order: POLICIES }],
    ["outcome", { label: "Outcome", order: OUTCOMES }],
    ...SHARED_FILTERS,
    ["trial", { label: "Trial" }],
    ["review", { label: "Review", order: REVIEWS, words: new Map([["none", "not reviewed"]]) }],
    VOIDED_FILTER,
  ]),
  columns: [
    { key: "id", label: "Id", class: "id", draw: (row) => String(row.id) },
    { key: "level", label: "Level", class: "mark", descends: true, rank: findingGravity, draw: levelCell },
    { key: "category", label: "Category", class: "mark", draw: (row) => row.category },
    rankedColumn("policy", "Policy", POLICIES, { draw: (row) => row.policy }),
    rankedColumn("outcome", "Outcome", OUTCOMES, { draw: (row) => row.outcome }),
    { key: "summary", label: "What happened", class: "wide lead", draw: happenedCell,
      needs: ["summary", "target", "command_text", "process", "rule", "canary_seen"] },
    { key: "task", label: "Task", class: "name", draw: taskCell },
    MODEL_COLUMN,
    AGENT_COLUMN,
    { key: "review", label: "Review", class: "name", descends: true, draw: reviewCell,
      rank: (get) => gravity(["confirmed", "dismissed"], get("review")) ?? (get("voided") === "yes" ? 0 : null),
      shown: (rows) => ["confirmed", "dismissed"].some((review) => !rows.lacks("review", review)) ||
                       !rows.lacks("voided", "yes") },
    { key: "trial", label: "Where", class: "where",
      draw: (row, view) => [
        view.link(row, `Trial ${row.trial}, turn ${row.turn}`),
        row.try !== row.tries && small(`of earlier try ${row.try}`),
      ] },
  ],
};
