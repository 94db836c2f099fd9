
const PAGE = 25;
const number = (value) => value.toLocaleString("en");

// Strings become text nodes, so nothing from a log is ever read as markup.
function element(name, className, ...children) {
  const made = document.createElement(name);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

// The right side's score minus the left's, for each of these metrics that both have.
// Where a metric's direction is not known, a change is no gain and no loss.
function changes([left, right], metrics, signs) {
  return metrics
    .filter((at) => left?.scores[at] != null && right?.scores[at] != null)
    .map((at) => ({ at, by: right.scores[at] - left.scores[at] }))
    .map(({ at, by }) => ({ at, by, gain: by * signs[at] }));
}

function answersDiffer([left, right]) {
  const known = new Set(left?.epochs.map((epoch) => epoch.hash));
  return !right || right.epochs.some((epoch) => !known.has(epoch.hash));
}

// Of several epochs, the two that lie furthest apart show what moved.
function epochsToShow(sides, moved) {
  const most = moved.toSorted((one, other) => Math.abs(other.by) - Math.abs(one.by))[0];
  return sides.map((side, right) => {
    const sign = Math.sign(most?.by ?? 0) * (right ? -1 : 1);
    const rank = (epoch) => (sign ? sign * (epoch.scores[most.at] ?? sign * 1e9) : 0);
    return side?.epochs.toSorted((one, other) => rank(one) - rank(other))[0];
  });
}

// Marks on long answers that share only stray words would hide them and show nothing.
function worthMarking(stretches) {
  const length = (parts) => parts.reduce((sum, [words]) => sum + words.length, 0);
  const all = length(stretches), kept = length(stretches.filter(([, changed]) => !changed));
  return all < 40 || kept > all / 3;
}

function answerOf(epoch, stretches, mark) {
  if (!epoch) return element("p", "quiet", "It does not have this row.");
  if (epoch.failure) return element("p", "", element("span", "badge bad", "failed"), ` ${epoch.failure}`);
  if (epoch.answer === null) return element("p", "quiet", "The text is withheld.");
  if (!epoch.answer) return element("p", "quiet", "(nothing)");
  const parts = stretches?.map(([words, changed]) => (changed ? element(mark, "", words) : words));
  const answer = element("p", "text", ...(parts ?? [epoch.answer]));
  answer.dir = "auto";
  return answer;
}

function changeOf({ by, gain }) {
  const [tone, word] = gain ? (gain < 0 ? ["bad", "worse"] : ["good", "better"]) : ["doubt", "moved"];
  return element("span", `badge ${tone}`, `${word} ${by > 0 ? "+" : ""}${by.toFixed(3)}`);
}

function scoreOf(name, side, epoch, at, change) {
  const score = side.scores[at];
  if (score === null) return side.applies[at] && element("p", "quiet", `${name} unscored ${epoch.why[at]}`);
  const figure = element("b", "", `${name} ${score.toFixed(3)} `);
  return element("p", "quiet", figure, change?.by && changeOf(change), ` ${epoch.why[at]}`);
}

// What the row holds besides its question: a label and a text, each.
function factsOf(facts) {
  const pairs = facts.flatMap(([label, text]) => [element("dt", "", label), element("dd", "text", text)]);
  return facts.length && element("dl", "", ...pairs);
}

// What lay behind an answer, folded. Passages recur from row to row, so each is stored once.
function behind(data, epoch) {
  return (epoch?.behind ?? []).map(([title, places]) => {
    const items = places.map((at) => element("li", "text", data.texts[at]));
    return element("details", "", element("summary", "", title), element("ol", "", ...items));
  });
}

function article(data, { row, sides, moved }, names, metrics) {
  const epochs = epochsToShow(sides, moved);
  const texts = epochs.map((epoch) => epoch?.answer);
  const differences = texts.every(Boolean) ? wordDifferences(...texts) : [];
  const stretches = differences.some(worthMarking) ? differences : [];
  const columns = sides.map((side, right) => {
    const several = side?.epochs.length > 1 ? `, one of ${side.epochs.length} epochs` : "";
    const change = (at) => right && moved.find((one) => one.at === at);
    return element(
      "div", "",
      element("p", "quiet", names[right] + several),
      answerOf(epochs[right], stretches[right], right ? "ins" : "del"),
      ...(side ? metrics : []).map((at) => scoreOf(data.metrics[at], side, epochs[right], at, change(at))),
      ...behind(data, epochs[right]),
    );
  });
  const heading = element(
    "h3", "", `${row.id} `,
    row.critical && element("span", "badge doubt", "critical"),
    element("span", "quiet", row.slices.join(", ")),
  );
  const question = row.question && element("p", "text", row.question);
  return element("article", "", heading, question, factsOf(row.facts), element("div", "sides", ...columns));
}

function start(section) {
  const data = JSON.parse(section.querySelector("script").textContent);
  const control = (name) => section.querySelector(`[name=${name}]`);
  let found = [], first = 0, runs, metrics;

  function filter() {
    const show = control("show").value, metric = control("metric").value;
    const slice = control("slice").value ? control("slice").selectedOptions[0].textContent : null;
    const wanted = control("search").value.trim().toLowerCase();
    runs = ["left", "right"].map((name) => Number(control(name).value));
    metrics = metric ? [Number(metric)] : [...data.metrics.keys()];
    const sign = { worse: -1, better: 1 }[show];
    const size = ({ moved }) => Math.max(0, ...moved.map((change) => sign * change.gain));
    const measured = (side) => !metric || side?.applies[metrics[0]];
    const mentions = ({ row, sides }) =>
      [row.id, row.question, ...row.facts.flat(), ...sides.flatMap((side) => side?.epochs.map((one) => one.answer))]
        .some((text) => text?.toLowerCase().includes(wanted));

    found = data.rows
      .filter((row) => slice === null || row.slices.includes(slice))
      .map((row) => {
        const sides = runs.map((at) => row.sides[at]);
        return { row, sides, moved: changes(sides, metrics, data.signs) };
      })
      .filter((one) => one.sides.some(measured) && (!wanted || mentions(one)))
      .filter((one) => (sign ? size(one) > 0 : show === "all" || answersDiffer(one.sides)));
    // The rows that the report leads with come first here too.
    const place = ({ row }) => (sign < 0 && row.place) || Number.MAX_SAFE_INTEGER;
    if (sign) found.sort((a, b) => place(a) - place(b) || b.row.critical - a.row.critical || size(b) - size(a));
    turnTo(0);
  }

  function turnTo(row) {
    if (row < 0 || (row > 0 && row >= found.length)) return;
    first = row;
    const names = runs.map((at) => data.runs[at]), shown = found.slice(first, first + PAGE);
    section.querySelector(".list").replaceChildren(...shown.map((one) => article(data, one, names, metrics)));
    const range = `Rows ${number(first + 1)} to ${number(first + shown.length)} of ${number(found.length)}`;
    section.querySelector("[role=status]").textContent =
      `${shown.length ? range : "No row matches"}. Changes are from ${names[0]} to ${names[1]}.`;
    // A disabled button would drop the keyboard's focus.
    control("previous").ariaDisabled = String(first === 0);
    control("next").ariaDisabled = String(first + PAGE >= found.length);
  }

  section.querySelector(".controls").addEventListener("input", filter);
  control("previous").addEventListener("click", () => turnTo(first - PAGE));
  control("next").addEventListener("click", () => turnTo(first + PAGE));
  filter();
}

document.querySelectorAll(".rows").forEach(start);
