// A report outlives the runs that refresh it, so it says when it is old. Yesterday's is the newest there can be.
"use strict";

{
  const days = Math.floor((Date.now() - Date.parse(document.getElementById("day").textContent)) / 86400000);
  Object.assign(document.getElementById("age"), { hidden: days <= 2, textContent: `${days.toLocaleString("en")} days old` });
}
