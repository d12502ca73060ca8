"use strict";
const replays = JSON.parse(document.getElementById("replays").textContent);
const patients = document.getElementById("patient");
const isPatient = Boolean(patients);

const boxesIn = (element) => [...element.children].filter((child) => child.classList.contains("box"));

// Highlights a decision path, which has a "y" or an "n" for each test. The path runs through the
// trees in order, until it reaches a leaf that returns an action.
function light(tree, path) {
  const drawing = tree.querySelector("svg, .outline");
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
function tabulate(table, replay, now) {
  const steps = isPatient ? replay.steps : [replay.steps[now]];
  const rows = replay.names.map((name, i) => [name, (step) => step.values[i]]);
  rows.unshift([isPatient ? "predicted" : "action", (step) => step.action]);
  if (steps[0].state) rows.splice(1, 0, ["state", (step) => step.state]);
  if (isPatient) rows.unshift(["time", (step) => step.label], ["recorded", (step) => step.recorded]);
  table.replaceChildren();
  for (const [name, value] of rows) {
    const row = table.insertRow();
    row.insertCell().textContent = name;
    steps.forEach((step, i) => {
      const cell = row.insertCell();
      cell.textContent = value(step);
      cell.classList.toggle("now", isPatient && i === now);
      cell.classList.toggle("anomalous", name === "recorded" && Boolean(step.anomalous));
    });
  }
}

// Each episode has a player of its own. The patients share one.
function startPlayer(player, replay) {
  const find = (selector) => player.querySelector(selector);
  const [slider, button, table] = [find("input"), find("button"), find(".values")];
  let timer = null;

  function show(now) {
    slider.max = replay.steps.length - 1;
    slider.value = now;
    find("output").textContent = replay.steps[now].label;
    if (find(".frame")) find(".frame").src = replay.frames[now];
    light(find(".tree"), replay.steps[now].path);
    tabulate(table, replay, now);
    const [leaf, outline] = [find(".outline .lit.end"), find(".outline")];
    if (leaf) outline.scrollTop = leaf.offsetTop - outline.clientHeight / 2;
    const [cell, pane] = [find(".now"), table.parentElement];
    if (cell) pane.scrollLeft = cell.offsetLeft - pane.clientWidth / 2;
  }

  slider.oninput = () => show(Number(slider.value));
  button.onclick = () => {
    clearInterval(timer);
    const advance = () => show((Number(slider.value) + 1) % replay.steps.length);
    timer = timer ? null : setInterval(advance, isPatient ? 900 : 50);
    button.textContent = timer ? "Pause" : "Play";
  };
  if (isPatient) {
    table.onclick = (event) => {
      if (event.target.cellIndex > 0) show(event.target.cellIndex - 1);
    };
    patients.onchange = () => {
      replay = replays[patients.selectedIndex];
      show(0);
    };
  }
  show(0);
}

document.querySelectorAll(".replay").forEach((player, i) => startPlayer(player, replays[i]));
