// The parts that both kinds of page have: the heading, a profile's samples by status, and lists.
"use strict";

const MAX_TITLE_PROGRAMS = 5;

function showHeading({ kind, programs, modules, errors, warnings }) {
  const names = programs.slice(0, MAX_TITLE_PROGRAMS).join(", ") + (programs.length > MAX_TITLE_PROGRAMS ? ", …" : "");
  document.title = `${names}: thinprof ${kind}`;
  getElement("title").textContent = `thinprof ${kind}`;
  getElement("overview").textContent = `${names} · ${formatCount(modules)} ${modules === 1 ? "module" : "modules"}`;
  getElement("messages").append(...[...errors, ...warnings].map((message) => createElement("p", {}, message)));
}

function showProfile(heading, { profile, samples: total, applied_percent: usedPercent, fates }) {
  const statuses = fates.filter(({ samples }) => samples);
  const segments = statuses.map(({ fate, label, samples }) =>
    createElement("span", { className: fate, title: label, style: `width: ${(100 * samples) / total}%` }),
  );
  const items = statuses.map(({ fate, label, samples, percent, remedy }) =>
    createElement(
      "li",
      { className: `status ${fate}`, title: remedy },
      createElement("strong", {}, formatPercent(percent)),
      ` ${label} `,
      createElement("span", { className: "faint" }, formatCount(samples)),
    ),
  );
  getElement("profiles").append(
    createElement(
      "section",
      {},
      createElement("h2", {}, `${heading}: ${formatPercent(usedPercent)} of ${formatCount(total)} samples used`),
      createElement("div", { className: "bar", ariaHidden: true }, ...segments),
      createElement("ul", { className: "legend" }, ...items),
      createNote(`${profile.file} (${profile.kind}). ${profile.origin} ${profile.sufficiency}`),
    ),
  );
}

// Adds a section below the function's details, and returns it.
function addSection(...heading) {
  return getElement("lists").appendChild(createElement("section", {}, createElement("h2", {}, ...heading)));
}

// Adds a section for the list `key` of `report`, unless it is empty.
function showList(report, key, heading, columns, getChildRows) {
  const [rows, totalCount] = [report[key], report[`${key}_count`]];
  if (!rows.length) return;
  const total = createElement("span", { className: "faint" }, ` ${formatCount(totalCount)}`);
  const section = addSection(heading, total);
  section.className = key;
  new Table(section, columns, { omittedCount: totalCount - rows.length, getChildRows }).setRows(rows);
}
