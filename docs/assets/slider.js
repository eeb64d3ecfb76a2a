// Each stop of a slider was solved and drawn when the site was built. This only chooses the one to show.
for (const slider of document.querySelectorAll(".slider")) {
  const input = slider.querySelector("input");
  const show = () => {
    for (const part of slider.querySelectorAll("[data-stop]"))
      part.classList.toggle("shown", part.dataset.stop === input.value);
    input.setAttribute("aria-valuetext", slider.querySelector(".readout .shown").innerText);
  };
  input.addEventListener("input", show);
  show();
}
