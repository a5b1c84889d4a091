// Shortcut keys, zoom, players and the comment's draft. The page works without this script.
"use strict";

const switcher = document.getElementById("keys");
const comment = document.querySelector("textarea");
const conflict = document.querySelector("details");
const players = [...document.querySelectorAll("audio, video")];

// The style sheet keeps the pointer off the buttons of a page that has just appeared. This keeps the keys off too.
document.addEventListener("submit", (event) => {
  if (event.submitter && getComputedStyle(event.submitter).pointerEvents === "none") event.preventDefault();
});

// An arrow key votes at once only on a page where it can mean nothing else: one with nothing to scroll or play.
function arrowsVote() {
  const scrolls = (part) => part.scrollWidth > part.clientWidth + 1 || part.scrollHeight > part.clientHeight + 1;
  const parts = [document.documentElement, ...document.querySelectorAll(".reading, .reading table")];
  return !document.querySelector(".sheets, audio, video") && !parts.some(scrolls) && visualViewport.scale <= 1;
}
new ResizeObserver(() => document.body.classList.toggle("arrows", arrowsVote())).observe(document.body);

// A letter only moves to its button, and Enter presses that. Any other letter shows that a sentence is being typed,
// which then goes into the comment box from its first letter on.
let letters = "";

function shortcut(key) {
  const buttons = [...document.querySelectorAll("[data-keys]")];
  return buttons.find((button) => button.dataset.keys.split(" ").includes(key.toLowerCase()));
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && conflict?.open) {
    conflict.open = false;
    conflict.querySelector("summary").focus();
  }
  if (event.repeat && event.target.closest("button")) return event.preventDefault();
  if (event.altKey || event.ctrlKey || event.metaKey || event.key === "Shift") return;
  const typed = letters;
  letters = "";
  if (event.target.closest("textarea, audio, video") || conflict?.open || switcher?.checked === false) return;
  const isLetter = [...event.key].length === 1;
  const button = typed.length < 2 && shortcut(event.key);
  if (!isLetter) {
    if (button && !event.shiftKey && !event.repeat && !event.target.closest(".tabs") && arrowsVote()) button.click();
  } else if (button) {
    event.preventDefault();
    button.focus({ focusVisible: true });
    letters = typed + event.key;
  } else if (typed || event.key !== " ") {
    event.preventDefault();
    document.activeElement.blur();
    comment?.focus();
    comment?.setRangeText(typed + event.key, comment.value.length, comment.value.length, "end");
    comment?.dispatchEvent(new Event("input"));
  }
});
document.addEventListener("pointerdown", () => (letters = ""));

const ZOOMS = [1, 1.5, 2, 3];
for (const controls of document.querySelectorAll(".zoom")) {
  const sheets = controls.closest(".pane").querySelector(".sheets");
  let step = 0;
  controls.hidden = false;
  controls.addEventListener("click", (event) => {
    const top = sheets.scrollTop / sheets.scrollHeight;
    step = Math.max(0, Math.min(ZOOMS.length - 1, step + Number(event.target.value ?? 0)));
    sheets.style.setProperty("--zoom", ZOOMS[step]);
    sheets.scrollTop = top * sheets.scrollHeight;
  });
}

for (const media of document.querySelectorAll(".media > :first-child")) {
  const check = () => {
    // A browser that lacks a video's codec may play its sound alone.
    const blank = media.localName === "video" ? media.readyState && !media.videoWidth : media.error;
    media.nextElementSibling.hidden = !(media.error || blank);
    media.hidden = Boolean(media.error);
  };
  if (media.localName === "img") {
    media.decode().catch(() => (media.nextElementSibling.hidden = Boolean(media.naturalWidth)));
  } else {
    for (const name of ["error", "loadedmetadata"]) media.addEventListener(name, check);
    check();
  }
}

function pauseAllBut(player) {
  for (const other of players) if (other !== player) other.pause();
}
for (const player of players) player.addEventListener("play", () => pauseAllBut(player));
document.querySelector(".tabs")?.addEventListener("change", pauseAllBut);

// Storage comes last: a browser that blocks it throws here, and all of the above still works.
if (switcher) {
  switcher.parentElement.hidden = false;
  switcher.checked = localStorage.getItem("keys") !== "off";
  switcher.addEventListener("change", () => localStorage.setItem("keys", switcher.checked ? "on" : "off"));

  // A draft belongs to the words that it started from, and so never hides a comment from another browser.
  const draft = `comment ${comment.form.elements.assignment.value} ${comment.defaultValue}`;
  comment.value = sessionStorage.getItem(draft) ?? comment.value;
  comment.addEventListener("input", () => sessionStorage.setItem(draft, comment.value));
}
