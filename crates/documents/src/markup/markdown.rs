//! Markdown, with pipe tables, TeX formulas and embedded HTML.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{flow, tree::Tree, xml};
use crate::{Document, Error, Format, outline::Outline};

pub(crate) fn parse(source: &str) -> Result<Document, Error> {
    // Text copied from a web page has no-break spaces, which Markdown's syntax does not accept.
    let source = &with_pipes_for_tabs(&source.replace('\u{A0}', " "));
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_MATH | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut tree = Tree::new();
    let mut html_block = String::new();
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        match event {
            // Between two factors, as in `2*3*4`, a star is a product and not emphasis.
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => {
                let before = source[..range.start].chars().next_back();
                let after = source[range.end..].chars().next();
                if before.is_some_and(char::is_alphanumeric)
                    && after.is_some_and(char::is_alphanumeric)
                {
                    tree.text("*");
                }
            }
            Event::Start(tag) => {
                if let Some(name) = element(tag.to_end()) {
                    tree.open_html(name)?;
                }
                match tag {
                    Tag::TableHead => tree.open("tr")?,
                    Tag::Link { dest_url, .. } => tree.attribute("href", &dest_url),
                    _ => {}
                }
            }
            Event::Html(line) => html_block.push_str(&line),
            Event::End(TagEnd::HtmlBlock) => {
                xml::add_html(&std::mem::take(&mut html_block), &mut tree)?
            }
            Event::End(tag) => element(tag).into_iter().for_each(|name| tree.close_html(name)),
            Event::InlineHtml(html) => xml::add_html(&html, &mut tree)?,
            Event::Text(text) | Event::Code(text) => with_scripts(&text, &mut tree)?,
            Event::InlineMath(tex) => wrapped("tex-math", &tex, &mut tree)?,
            Event::DisplayMath(tex) => {
                tree.open("disp-formula")?;
                wrapped("tex-math", &tex, &mut tree)?;
                tree.close();
            }
            Event::SoftBreak | Event::HardBreak => tree.text(" "),
            _ => {}
        }
    }
    let mut outline = Outline::new(Format::Markdown);
    flow::read(tree.root(), &mut outline)?;
    Ok(outline.finish())
}

/// The source, with each table that was pasted as cells between tabs made a pipe table.
fn with_pipes_for_tabs(source: &str) -> String {
    let is_row = |line: &&str| line.trim_start().contains('\t') && !line.contains(['|', '<']);
    let lines: Vec<_> = source.split_inclusive('\n').collect();
    let mut piped = String::with_capacity(source.len());
    for run in lines.chunk_by(|above, below| is_row(above) && is_row(below)) {
        let widths = run.iter().map(|line| line.split('\t').count());
        let width = widths.clone().max().unwrap_or(0);
        // Heads that lost the tabs of their merged cells would stand over the wrong columns.
        if run.len() == 1 || widths.take(2).any(|head| head < width) {
            piped.extend(run.iter().copied());
            continue;
        }
        for (index, line) in run.iter().enumerate() {
            let cells = line.trim_end_matches(['\r', '\n']).replace('\t', " | ");
            piped.extend(["\n| ", &cells, " |"]);
            if index == 0 {
                piped.extend(["\n|", &"---|".repeat(width)]);
            }
        }
        piped.push_str("\n\n");
    }
    piped
}

/// The HTML element that a Markdown construct stands for, if it matters here.
fn element(tag: TagEnd) -> Option<&'static str> {
    Some(match tag {
        TagEnd::Heading(level) => ["h1", "h2", "h3", "h4", "h5", "h6"][level as usize - 1],
        TagEnd::Paragraph => "p",
        TagEnd::CodeBlock | TagEnd::MetadataBlock(_) => "pre",
        TagEnd::BlockQuote(_) => "blockquote",
        TagEnd::List(_) => "ul",
        TagEnd::Item => "li",
        TagEnd::Table => "table",
        TagEnd::TableHead => "thead",
        TagEnd::TableRow => "tr",
        TagEnd::TableCell => "td",
        TagEnd::Link => "a",
        _ => return None,
    })
}

/// Adds text in which `m^2^` and `V~c~` are scripts, as Pandoc writes them.
fn with_scripts(mut text: &str, tree: &mut Tree) -> Result<(), Error> {
    while let Some(at) = text.find(['^', '~']) {
        let (sign, rest) = text[at..].split_at(1);
        let end = rest.find(|c: char| c.is_whitespace() || "^~".contains(c)).unwrap_or(rest.len());
        let (script, after) = rest.split_at(end);
        // `a^2*b^2` and `~5/~6` hold two signs, but no script.
        let is_script = !script.is_empty()
            && !script.contains(['*', '×'])
            && (!script.contains(['(', ')']) || (sign == "~" && script.ends_with(')')))
            && !script.ends_with(['/', '-', '–']);
        match after
            .strip_prefix(sign)
            .filter(|after| is_script && !after.starts_with(|c: char| c.is_ascii_digit()))
        {
            Some(after) => {
                tree.text(&text[..at]);
                wrapped(if sign == "^" { "sup" } else { "sub" }, script, tree)?;
                text = after;
            }
            None => {
                tree.text(&text[..=at]);
                text = rest;
            }
        }
    }
    tree.text(text);
    Ok(())
}

fn wrapped(name: &str, text: &str, tree: &mut Tree) -> Result<(), Error> {
    tree.open(name)?;
    tree.text(text);
    tree.close();
    Ok(())
}
