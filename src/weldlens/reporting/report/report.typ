// Everything that a user wrote arrives as JSON strings, which Typst never reads as markup.
#let data = json(bytes(sys.inputs.data))
#let grey = rgb("#556070")
#let rule = 0.4pt + rgb("#c4cad2")
// A hash or a long file name has nowhere to break.
#let wrapped(words) = words.replace(regex("[0-9A-Za-z]{65}"), k => k.text + "\n")

#set document(title: data.title)
#set text(font: "DejaVu Sans", size: 8.5pt, lang: "en", hyphenate: false)
#set page(
  paper: "a4",
  margin: (x: 16mm, top: 20mm, bottom: 20mm),
  header: if data.draft { align(right, text(rgb("#c03018"), weight: "bold")[DRAFT: not signed]) },
  footer: context text(grey, size: 6.5pt, grid(
    columns: (1fr, auto), gutter: 6mm, data.footer, counter(page).display("1 / 1", both: true),
  )),
)
#show heading.where(level: 1): set text(size: 11.5pt)
#show heading.where(level: 1): set block(above: 7mm, below: 3mm)
#show heading.where(level: 2): set text(size: 9pt, fill: grey)
#show heading.where(level: 2): set block(above: 4mm, below: 2mm)

#text(size: 17pt, weight: "bold", data.title)

#for item in data.blocks {
  if item.kind == "heading" {
    heading(level: item.level, wrapped(item.text))
  } else if item.kind == "notice" {
    block(width: 100%, inset: 2.5mm, fill: rgb("#fff3cd"), stroke: (left: 2pt + rgb("#d99a00")), item.text)
  } else if item.kind == "facts" {
    grid(
      columns: (30mm, 1fr), row-gutter: 1.8mm, column-gutter: 2mm,
      ..item.rows.map(((name, value)) => (text(grey, name), wrapped(value))).flatten(),
    )
  } else if item.kind == "table" {
    set text(size: 7.5pt)
    let count = item.header.len()
    block(width: 100%, table(
      columns: (auto,) * (count - 1) + (1fr,), stroke: none, inset: (x: 2mm, y: 1.1mm),
      table.header(..item.header.map(name => table.cell(fill: rgb("#e9ecf0"), strong(name)))),
      ..item.rows.map(row => (
        ..row.cells.map(cell => table.cell(breakable: false, wrapped(cell))),
        ..if row.remark != "" { ([], table.cell(colspan: count - 1, breakable: false, inset: (top: 0mm), text(grey, row.remark))) },
        table.hline(stroke: rule),
      )).flatten(),
    ))
  } else if item.kind == "figures" {
    grid(
      columns: (1fr,) * item.across, gutter: 2.5mm,
      ..item.items.map(figure => block(breakable: false, layout(size => {
        let whole = image(figure.file, width: size.width)
        let tallest = if item.across == 1 { 112mm } else { size.width }
        stack(
          spacing: 1.2mm,
          if measure(whole).height > tallest { image(figure.file, height: tallest) } else { whole },
          text(grey, size: 7pt, figure.caption),
        )
      }))),
    )
  } else if item.kind == "signature" {
    block(breakable: false, above: 7mm, width: 100%, inset: 4mm, stroke: 0.6pt + grey, grid(
      columns: (38mm, 1fr), align: bottom, row-gutter: if data.draft { 6mm } else { 2mm },
      ..item.rows.map(((name, value)) => (
        text(grey, name), if value == "" { line(length: 100%, stroke: rule) } else { wrapped(value) },
      )).flatten(),
    ))
  }
}
