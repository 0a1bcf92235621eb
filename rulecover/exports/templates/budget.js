// Each group is a risk, its real cases and its rows. A group that is cut is shared in proportion.
function pick() {
  const share = document.getElementById("share").valueAsNumber;
  const total = place => ranking.groups.reduce((sum, group) => sum + group[place], 0);
  const wanted = total(2) * share / 100;
  let [left, caught, lowest, isCut] = [wanted, 0, 0, false];
  for (const [risk, real, rows] of ranking.groups) {
    if (left <= 1e-9) break;
    caught += real * Math.min(1, left / rows);
    [left, lowest, isCut] = [left - rows, risk, left < rows - 0.5];
  }
  const percent = part => `${(100 * part).toFixed(1)}%`;
  const whom = isCut ? `above ${percent(lowest)}, and some of those at it` : `of ${percent(lowest)} or more`;
  document.getElementById("picked").value =
    `The riskiest ${share}% are ${Math.round(wanted).toLocaleString("en")} rows: those with a risk ${whom}. `
    + `They hold ${percent(caught / total(1))} of the real cases, and ${percent(caught / wanted)} of them are real.`;
  const point = document.getElementById("picked-point");
  point.setAttribute("cx", share);
  point.setAttribute("cy", 100 - 100 * caught / total(1));
}

document.getElementById("share").addEventListener("input", pick);
addEventListener("pageshow", pick);
