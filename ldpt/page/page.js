// Search as you type, without regard to case or accents.
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

for (const box of document.querySelectorAll(".searchable")) {
  const input = box.querySelector("input");
  const rows = [...box.querySelectorAll("tbody tr")];
  const texts = rows.map((row) => plain([...row.cells].map((cell) => cell.textContent).join(" ")));
  const show = () => {
    const words = plain(input.value).split(/\s+/);
    rows.forEach((row, k) => (row.hidden = !words.every((word) => texts[k].includes(word))));
    const found = rows.filter((row) => !row.hidden).length;
    box.querySelector("output").value = `${found} of ${rows.length}`;
  };
  input.hidden = false;
  input.addEventListener("input", show);
  show();
}
