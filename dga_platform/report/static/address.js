// What a reader has chosen lives after the # of the address, so that Back, a reload and a shared link all keep it.
"use strict";

const address = {
  chosen: () => new URLSearchParams(location.hash.slice(1)),

  // An empty value removes the name. No step is added to the browser's history.
  set(values) {
    const chosen = address.chosen();
    for (const [name, value] of Object.entries(values)) {
      if (value) chosen.set(name, value);
      else chosen.delete(name);
    }
    if (`${chosen}` !== `${address.chosen()}`) history.replaceState(null, "", `#${chosen}`);
  },
};
