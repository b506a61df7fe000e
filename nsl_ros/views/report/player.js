"use strict";
// Switches tabs, and plays the one episode that is on show, with a pause on its last frame.
const HOLD_SECONDS = 1.2;

for (const list of document.querySelectorAll("[role=tablist]")) {
  const buttons = [...list.children];
  const panes = [...list.parentElement.children].slice(1);
  for (const chosen of buttons) {
    chosen.addEventListener("click", () => {
      buttons.forEach((button, i) => {
        button.setAttribute("aria-selected", button === chosen);
        panes[i].hidden = button !== chosen;
      });
      list.dispatchEvent(new Event("switch", { bubbles: true }));
    });
  }
}

for (const player of document.querySelectorAll(".player")) {
  const [button, slider, clock] = player.querySelector(".controls").children;
  let clip, data, last, tick;
  let timer = null;

  const show = (frame) => {
    const { pieces, frames, seconds, speed, left, right } = data;
    const share = frame / last;
    clip.querySelector(".moving").innerHTML = frames[frame].map((i) => pieces[i]).join("");
    clip.querySelector(".cursor").style.left = `${100 * (left + share * (right - left))}%`;
    slider.value = frame;
    clock.value = `${(seconds * share).toFixed(1)} s${speed > 1 ? ` ×${speed}` : ""}`;
  };
  const load = () => {
    clip = player.querySelector("[role=tabpanel]:not([hidden]) > .clip");
    data = JSON.parse(clip.querySelector("script").textContent);
    slider.max = last = data.frames.length - 1;
    show((tick = 0));
  };
  const advance = () => {
    if (player.closest("[hidden]")) return;
    tick = tick < last + HOLD_SECONDS * data.rate ? tick + 1 : 0;
    if (tick <= last) show(tick);
  };
  const setPlaying = (playing) => {
    clearInterval(timer);
    timer = playing ? setInterval(advance, 1000 / data.rate) : null;
    button.textContent = playing ? "Pause" : "Play";
  };

  player.addEventListener("switch", load);
  button.addEventListener("click", () => setPlaying(timer === null));
  slider.addEventListener("input", () => {
    setPlaying(false);
    show((tick = Number(slider.value)));
  });
  load();
  setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
}
