//! A `<table>` element as a grid. JATS and HTML share this markup.

use super::{inline, tree::Node};
use crate::{Cell, Error, Table, limits, table::limit_positions};

/// Reads the rows of an HTML-style table, or of a CALS `<tgroup>`.
pub(super) fn table(node: Node<'_>) -> Result<Table, Error> {
    let node = node.child("tgroup").unwrap_or(node);
    limit_positions(
        ["td", "th", "entry"].into_iter().map(|name| node.descendants(name).count()).sum(),
    )?;
    let column_names: Vec<_> = node
        .descendants("colspec")
        .map(|spec| spec.attribute("colname"))
        .take(limits::TABLE_COLUMNS)
        .collect();
    let is_row = |node: &Node<'_>| matches!(node.name(), "tr" | "row");
    let (mut rows, mut foot, mut header_rows) = (Vec::new(), Vec::new(), 0);
    for part in node.elements() {
        let part_rows = match part.name() {
            "tr" => vec![part],
            "thead" | "tbody" | "tfoot" => part.elements().filter(is_row).collect(),
            _ => continue,
        };
        for (index, row) in part_rows.iter().enumerate() {
            // A cell cannot reach out of its head, body or foot.
            let rows_left = if part.name() == "tr" { usize::MAX } else { part_rows.len() - index };
            let nodes =
                || row.elements().filter(|node| matches!(node.name(), "td" | "th" | "entry"));
            let cells = nodes().map(|node| cell(node, rows_left, &column_names)).collect();
            let is_head = part.name() == "thead" || nodes().all(|node| node.name() == "th");
            header_rows +=
                usize::from(is_head && header_rows == rows.len() && part.name() != "tfoot");
            if part.name() == "tfoot" { &mut foot } else { &mut rows }.push(cells);
        }
    }

    // A foot's rows are notes when they hold one cell, and totals when they hold more.
    let (notes, totals): (Vec<Vec<Cell>>, _) =
        foot.into_iter().partition(|cells: &Vec<Cell>| cells.len() == 1);
    rows.extend(totals);
    let mut table = Table::from_rows(rows)?;
    table.footnotes = notes.into_iter().flatten().map(|cell| cell.text).collect();
    let is_stated = (1..table.row_count()).contains(&header_rows);
    table.header_rows = if is_stated { header_rows } else { table.guess_header_rows() };
    Ok(table)
}

fn cell(node: Node<'_>, rows_left: usize, column_names: &[Option<&str>]) -> Cell {
    let number = |name| node.attribute(name)?.trim().parse::<usize>().ok();
    let column = |name| {
        let wanted = node.attribute(name)?;
        column_names.iter().position(|&column| column == Some(wanted))
    };
    let named_width = || Some(column("nameend")?.checked_sub(column("namest")?)? + 1);
    let height = number("rowspan").or_else(|| number("morerows")?.checked_add(1));
    Cell {
        text: inline::lines(node),
        rows: 0..height
            .map_or(1, |height| if height == 0 { rows_left } else { height.min(rows_left) }),
        columns: 0..number("colspan").or_else(named_width).unwrap_or(1),
        indented: is_indented(node),
        ..Cell::default()
    }
}

/// Publishers indent with wide or non-breaking spaces, or with a style.
fn is_indented(node: Node<'_>) -> bool {
    let start = node.texts().map(str::trim_ascii_start).find(|text| !text.is_empty());
    let is_styled = |name| {
        node.attribute(name)
            .is_some_and(|value: &str| value.contains("indent") || value.contains("padding-left"))
    };
    start.is_some_and(|text| text.starts_with(char::is_whitespace))
        || is_styled("style")
        || is_styled("class")
}
