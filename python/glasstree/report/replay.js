"use strict";
const find = (id) => document.getElementById(id);
const replays = JSON.parse(find("replays").textContent);
const slider = find("slider");
let replay = replays[0];
let timer = null;

const boxesIn = (element) => [...element.children].filter((child) => child.classList.contains("box"));

// Highlights a decision path, which has a "y" or an "n" for each test. The path runs through the
// trees in order, until it reaches a leaf that returns an action.
function light(path) {
  const drawing = find("tree").querySelector("svg, .outline");
  const answers = [...path];
  if (!drawing) return;
  drawing.classList.add("playing");
  drawing.querySelectorAll(".lit").forEach((box) => box.classList.remove("lit"));
  for (let box of boxesIn(drawing)) {
    while (box) {
      box.classList.add("lit");
      if (box.classList.contains("end")) return;
      const children = boxesIn(box);
      const testFailed = children.length === 2 && answers.shift() === "n";
      box = children[testFailed ? 1 : 0];
    }
  }
}

// Fills the table of values, with every visit of a patient or the current step of an episode.
function tabulate(now) {
  const isPatient = Boolean(find("patient"));
  const steps = isPatient ? replay.steps : [replay.steps[now]];
  const rows = replay.names.map((name, i) => [name, (step) => step.values[i]]);
  rows.unshift([isPatient ? "predicted" : "action", (step) => step.action]);
  if (steps[0].state) rows.splice(1, 0, ["state", (step) => step.state]);
  if (isPatient) rows.unshift(["time", (step) => step.label], ["recorded", (step) => step.recorded]);
  find("values").replaceChildren();
  for (const [name, value] of rows) {
    const row = find("values").insertRow();
    row.insertCell().textContent = name;
    steps.forEach((step, i) => {
      const cell = row.insertCell();
      cell.textContent = value(step);
      cell.classList.toggle("now", isPatient && i === now);
      cell.classList.toggle("anomalous", name === "recorded" && Boolean(step.anomalous));
      if (isPatient) cell.onclick = () => show(i);
    });
  }
}

function show(now) {
  slider.max = replay.steps.length - 1;
  slider.value = now;
  find("step").textContent = replay.steps[now].label;
  if (find("frame")) find("frame").src = replay.frames[now];
  light(replay.steps[now].path);
  tabulate(now);
  const [cell, pane] = [find("values").querySelector(".now"), find("values").parentElement];
  if (cell) pane.scrollLeft = cell.offsetLeft - pane.clientWidth / 2;
}

slider.oninput = () => show(Number(slider.value));
find("play").onclick = () => {
  clearInterval(timer);
  const advance = () => show((Number(slider.value) + 1) % replay.steps.length);
  timer = timer ? null : setInterval(advance, find("patient") ? 900 : 50);
  find("play").textContent = timer ? "Pause" : "Play";
};
if (find("patient")) {
  find("patient").onchange = () => {
    replay = replays[find("patient").selectedIndex];
    show(0);
  };
}
show(0);
