// The PDF of every kind of report. Its blocks arrive as JSON, so their text is never read as markup.
#let doc = json(bytes(sys.inputs.document))
#let (ink, soft, rule, accent, faint, alarm) = ("1b1d21", "5a5e66", "e0ddd5", "17497c", "b6c2cf", "9d2f1d").map(rgb)
#let serif = ("Charter", "Georgia", "Libertinus Serif")
#let sans = ("Inter", "Segoe UI", "Helvetica Neue", "Arial", "Liberation Sans", "Libertinus Serif")
#let small(body) = text(size: 7.5pt, fill: soft, body)

#set document(title: doc.title, date: datetime(year: doc.date.at(0), month: doc.date.at(1), day: doc.date.at(2)))
#set page(
  paper: "a4",
  margin: (x: 22mm, y: 21mm),
  header: if doc.warning != "" { text(fill: alarm, weight: "bold", doc.warning) },
  footer: context small[#doc.title #h(1fr) #counter(page).display("1 / 1", both: true)],
)
#set text(font: sans, size: 9.5pt, fill: ink)
#set par(leading: 0.62em, spacing: 0.85em)
#show link: set text(fill: accent)
#show heading.where(level: 1): it => block(below: 14pt, text(font: serif, size: 24pt, weight: "regular", it.body))
#show heading.where(level: 2): it => block(
  above: 22pt, below: 10pt, width: 100%, inset: (bottom: 5pt), stroke: (bottom: 1.2pt + ink), sticky: true,
  text(size: 11pt, it.body),
)
#show heading.where(level: 3): it => block(
  above: 15pt, below: 8pt, sticky: true, text(font: serif, size: 13.5pt, weight: "regular", it.body),
)

// A battlecard is set small and in two columns, so that it takes one page. One that would need less than 8 points takes more.
#show: body => if doc.template != "battlecard" { body } else {
  set page(columns: 2, margin: (x: 12mm, top: 12mm, bottom: 15mm))
  let sized(size) = {
    set text(size: size)
    set par(leading: 0.5em, spacing: 0.65em)
    show heading: it => block(above: 1.2 * size, below: 0.6 * size, sticky: true, text(size: size * (2, 1.3).at(it.level - 1, default: 1.05), it.body))
    body
  }
  let fits(size) = size == 8pt or measure(sized(size), width: 89mm).height < 515mm
  context sized((9pt, 8.5pt, 8pt).find(fits))
}

// Typst's own fonts have ticks and crosses, but not as emoji.
#show regex("[✅✔☑]\u{fe0f}?"): "✓"
#show regex("[❌❎✖]\u{fe0f}?"): "✗"

#let spans(parts) = for part in parts {
  let body = part.text
  if part.bold { body = strong(body) }
  if part.italic { body = emph(body) }
  if part.link != "" { link(part.link, body) } else { [#body] }
}

#let paragraph(it) = {
  let body = spans(it.spans)
  if it.style == "bullet" {
    pad(left: (it.depth - 1) * 12pt, grid(columns: (if it.marker.clusters().len() > 2 { 18pt } else { 12pt }, 1fr), text(fill: soft, it.marker), body))
  } else if it.style == "quote" {
    block(inset: (left: 9pt, y: 2pt), stroke: (left: 1.5pt + faint), text(font: serif, size: 1.105em, fill: soft, body))
  } else if it.style == "note" {
    block(above: 22pt, width: 100%, inset: (top: 7pt), stroke: (top: 0.5pt + rule), small(body))
  } else if it.style == "code" {
    raw(it.spans.at(0).text, block: true)
  } else {
    par(body)
  }
}

#let columns-chart(bars) = grid(
  columns: bars.map(bar => 19mm), align: (x, y) => center + if y == 0 { bottom } else { top },
  ..bars.enumerate().map(((place, bar)) => stack(
    spacing: 3pt, small(bar.text),
    rect(width: 12mm, height: 24mm * calc.max(bar.size, 0), fill: if place == bars.len() - 1 { accent } else { faint }),
  )),
  grid.hline(stroke: 0.5pt + rule),
  ..bars.enumerate().map(((place, bar)) => rect(
    width: 12mm, height: 24mm * calc.max(-bar.size, 0), fill: if place == bars.len() - 1 { accent } else { faint },
  )),
  ..bars.map(bar => pad(top: 4pt, small(bar.label))),
)

#let rows-chart(bars) = grid(
  columns: (45mm, auto), row-gutter: 6pt,
  ..bars.map(bar => (bar.label, [#box(width: 80mm * bar.size, height: 7pt, fill: accent) #small(bar.text)])).flatten(),
)

#for it in doc.blocks {
  if it.kind == "heading" {
    heading(level: it.level, spans(it.spans))
  } else if it.kind == "paragraph" {
    paragraph(it)
  } else if it.kind == "table" {
    table(
      columns: it.rows.at(0).len(), stroke: (bottom: 0.5pt + rule, rest: none), inset: (left: 0pt, right: 1.25em, y: 0.5em),
      table.header(..it.rows.at(0).map(cell => strong(spans(cell)))),
      ..for row in it.rows.slice(1) { row.map(cell => [#spans(cell)]) },
    )
  } else if it.kind == "chart" {
    block(breakable: false, above: 12pt, below: 16pt, {
      block(below: 8pt, small(strong(it.title)))
      if it.upright { columns-chart(it.bars) } else { rows-chart(it.bars) }
    })
  } else if it.kind == "picture" and it.path in doc.pictures {
    image(bytes(doc.pictures.at(it.path)), height: 14mm)
  }
}
