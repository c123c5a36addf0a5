//! `draw` and `report`.

mod diagrams;
mod text;

use crate::support::rpoo;

fn draw(arguments: &[&str], format: &str) -> String {
    rpoo(&[&["draw", "--engine", "interpreter", "--format", format], arguments].concat()).exits(0).stdout
}

/// The texts of an SVG picture, as an XML parser reads them.
fn texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap_or_else(|error| panic!("{error}:\n{svg}"));
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap_or_default().to_owned()).collect()
}
