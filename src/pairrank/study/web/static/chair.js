// Keeps the dashboard up to date, unless somebody is working in it or nobody is looking.
"use strict";

const PAUSE_MS = 30_000;

function inUse() {
  return document.querySelector("main :focus-visible") || !getSelection().isCollapsed;
}

async function refresh() {
  try {
    if (document.hidden || inUse()) return;
    const response = await fetch(location.pathname);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.ok && !inUse()) document.querySelector("main").replaceWith(page.querySelector("main"));
  } catch {
    // The server is away. The page keeps its figures, and the time that they are from.
  } finally {
    setTimeout(refresh, PAUSE_MS);
  }
}

setTimeout(refresh, PAUSE_MS);
