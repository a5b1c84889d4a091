// Shortcut keys and the comment's draft. The page works without this script.
"use strict";

const switcher = document.getElementById("keys");
const comment = document.querySelector("textarea");

document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("textarea, audio, video");
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (typing || modified || event.repeat || switcher?.checked === false) return;
  for (const button of document.querySelectorAll("[aria-keyshortcuts]")) {
    if (button.getAttribute("aria-keyshortcuts").toLowerCase().split(" ").includes(event.key.toLowerCase())) {
      event.preventDefault();
      button.click();
    }
  }
});

// The second half of a double click would land on the next pair, unread.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

// Most phones cannot embed a PDF. Its link then needs no page-high frame.
if (navigator.pdfViewerEnabled === false) {
  for (const frame of document.querySelectorAll("object")) frame.replaceWith(...frame.children);
}

// Storage comes last: a browser that blocks it throws here, and all of the above still works.
if (switcher) {
  switcher.parentElement.hidden = false;
  switcher.checked = localStorage.getItem("keys") !== "off";
  switcher.addEventListener("change", () => localStorage.setItem("keys", switcher.checked ? "on" : "off"));

  const draft = `comment ${comment.form.elements.assignment.value}`;
  comment.value = sessionStorage.getItem(draft) ?? "";
  comment.addEventListener("input", () => sessionStorage.setItem(draft, comment.value));
}
