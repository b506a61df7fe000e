"use strict";
// Plays each episode's frames, with a pause on the last before it starts again.
const HOLD_SECONDS = 1.2;

for (const player of document.querySelectorAll(".player")) {
  const [data, stage, button, slider, clock] = ["script", ".moving", "button", "input", "output"]
    .map((selector) => player.querySelector(selector));
  const { pieces, frames, seconds, speed, rate } = JSON.parse(data.textContent);
  const last = frames.length - 1;
  let tick = 0;
  let timer = null;

  const show = (frame) => {
    stage.innerHTML = frames[frame].map((piece) => pieces[piece]).join("");
    slider.value = frame;
    clock.value = `${((seconds * frame) / last).toFixed(1)} s${speed > 1 ? ` ×${speed}` : ""}`;
  };
  const advance = () => {
    tick = tick < last + HOLD_SECONDS * rate ? tick + 1 : 0;
    if (tick <= last) show(tick);
  };
  const setPlaying = (playing) => {
    clearInterval(timer);
    timer = playing ? setInterval(advance, 1000 / rate) : null;
    button.textContent = playing ? "Pause" : "Play";
  };

  button.addEventListener("click", () => setPlaying(timer === null));
  slider.addEventListener("input", () => {
    setPlaying(false);
    show((tick = Number(slider.value)));
  });
  show(0);
  setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
}
