const form = document.getElementById("filter");
const [table, column, label, shown, clear] =
  ["rules", "column", "class", "shown", "clear"].map(id => document.getElementById(id));

function filter() {
  const rules = [...table.tBodies];
  for (const rule of rules) {
    rule.hidden = (label.value !== "" && rule.dataset.class !== label.value)
      || (column.value !== "" && !rule.dataset.columns.split(" ").includes(column.value));
  }
  const tests = [[column, "test"], [label, "say"]]
    .filter(([list]) => list.value !== "")
    .map(([list, verb]) => `${verb} ${list.selectedOptions[0].text}`)
    .join(" and ");
  const count = rules.filter(rule => !rule.hidden && rule.dataset.columns).length;
  const withDefault = rules.some(rule => !rule.hidden && !rule.dataset.columns);
  table.hidden = rules.every(rule => rule.hidden);
  table.classList.toggle("filtered", tests !== "");
  clear.hidden = tests === "";
  shown.value = tests === "" ? ""
    : count === 0 ? `There are no rules that ${tests}${withDefault ? ", only the default" : ""}.`
    : `Showing the ${count} of ${rules.length - 1} rules that ${tests}${withDefault ? ", and the default" : ""}. ${form.dataset.warning}`;
}

form.addEventListener("change", filter);
clear.addEventListener("click", () => { form.reset(); filter(); column.focus(); });
addEventListener("pageshow", filter);
