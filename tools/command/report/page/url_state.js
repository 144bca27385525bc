// The page's state is the URL's fragment, so reloading, going back and sharing all restore it.
// Its keys are "function", "stage", "search" and "sort".
"use strict";

const getState = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// Returns the fragment for the current state with `changes`, in which "" removes a key.
function formatFragment(changes) {
  return `#${new URLSearchParams(Object.entries({ ...getState(), ...changes }).filter(([, value]) => value))}`;
}

// Calls the listeners of onStateChange() before it returns.
function updateState(changes, { addsHistoryEntry = false } = {}) {
  const fragment = formatFragment(changes);
  if (addsHistoryEntry && fragment !== location.hash) history.pushState(null, "", fragment);
  else history.replaceState(null, "", fragment);
  dispatchEvent(new Event("statechange"));
}

// Calls `listener` with the state now, and whenever one of `keys` changes.
function onStateChange(keys, listener) {
  let previousValues;
  const notifyIfChanged = () => {
    const state = getState();
    const values = JSON.stringify(keys.map((key) => state[key]));
    if (values === previousValues) return;
    previousValues = values;
    listener(state);
  };
  addEventListener("statechange", notifyIfChanged);
  addEventListener("hashchange", notifyIfChanged);
  notifyIfChanged();
}
