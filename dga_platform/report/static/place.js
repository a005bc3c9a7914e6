// A unit's page is rebuilt only when the unit changes, so its day and its place in the ranking come from edition.js.
"use strict";

{
  document.getElementById("day").textContent = edition.day;
  document.title += ` · ${edition.day}`;
  const place = document.getElementById("place");
  const at = edition.ranking.indexOf(place.dataset.file);
  place.querySelector("span").textContent = `Rank ${(at + 1).toLocaleString("en")} of ${edition.ranking.length.toLocaleString("en")}`;
  for (const [rel, file] of [["prev", edition.ranking[at - 1]], ["next", edition.ranking[at + 1]]]) {
    if (file) Object.assign(place.querySelector(`[rel=${rel}]`), { href: file, hidden: false });
  }
}
