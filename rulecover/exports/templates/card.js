const caseForm = document.getElementById("case-form");
const fields = [...caseForm.querySelectorAll("[data-kind]")];

// A label is its place in its list, and a date or a time is seconds. A missing value is null.
function valueOf(field, at) {
  if (field.value === "") return null;
  if (field.dataset.kind === "date") return field.valueAsNumber / 1000;
  if (field.dataset.kind === "time") {
    return field.value.split(":").reduce((sum, part, place) => sum + part * 60 ** (2 - place), 0);
  }
  return card.missing[at].includes(Number(field.value)) ? null : Number(field.value);
}

function partOf(seconds, part) {
  const moment = new Date(seconds * 1000);
  const [weekday, , month] = moment.toUTCString().split(/,? /);
  return { hour: moment.getUTCHours(), weekday, month }[part];
}

function holds(value, operator, limits) {
  if (value === null) return operator === "is missing";
  const [limit] = limits;
  return {
    "is known": true, "in": limits.includes(value), "not in": !limits.includes(value),
    "<": value < limit, "<=": value <= limit, ">": value > limit, ">=": value >= limit,
  }[operator];
}

function addUp() {
  const result = document.getElementById("result");
  if (!caseForm.checkValidity()) {
    result.value = "One of the fields cannot be read.";
    return;
  }
  const values = fields.map(valueOf);
  const passes = ([at, part, operator, limits]) =>
    holds(part && values[at] !== null ? partOf(values[at], part) : values[at], operator, limits);
  const score = card.rules.reduce((sum, [points, tests]) => sum + points * tests.every(passes), card.start);
  const [base, odds, pdo] = card.scale;
  const risk = 1 / (1 + odds * 2 ** ((score - base) / pdo));
  const decision = holds(score, card.cutoff[0], [card.cutoff[1]]) ? "flagged" : "not flagged";
  result.value = `Score ${score}: a risk of ${(100 * risk).toFixed(1)}%, ${decision}.`;
}

caseForm.addEventListener("input", addUp);
caseForm.addEventListener("change", addUp);
caseForm.addEventListener("submit", event => event.preventDefault());
addEventListener("pageshow", addUp);
