//! The text of a post, and its links.

use linkify::{Link, LinkFinder, LinkKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unicode_segmentation::UnicodeSegmentation;

const MAX_BYTES: usize = 3000;

/// Text that Bluesky accepts. No other can be made, or read from JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Unchecked")]
pub struct Post {
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct Unchecked {
    /// The whole post, of at most 300 characters.
    text: String,
}

impl TryFrom<Unchecked> for Post {
    type Error = String;

    fn try_from(post: Unchecked) -> Result<Self, String> {
        Self::new(&post.text)
    }
}

impl Post {
    /// The greatest [length](Self::length_of) of a post.
    pub const MAX_LENGTH: usize = 300;

    /// Makes a post, or says what is wrong with the text.
    pub fn new(text: &str) -> Result<Self, String> {
        let text = text.trim().replace("\r\n", "\n");
        match Self::length_of(&text) {
            0 => Err("the post is empty".into()),
            length if length > Self::MAX_LENGTH => Err(format!(
                "the post has {length} characters, which is {} more than Bluesky takes",
                length - Self::MAX_LENGTH
            )),
            _ if text.len() > MAX_BYTES => {
                Err(format!("the post has {} bytes, and Bluesky takes {MAX_BYTES}", text.len()))
            }
            _ if text.contains(|c: char| c.is_control() && c != '\n') => {
                Err("the post holds a control character, which a reviewer cannot see".into())
            }
            _ => Ok(Self { text }),
        }
    }

    /// Counts as Bluesky does, in graphemes: a flag or a family of emoji is one.
    pub fn length_of(text: &str) -> usize {
        text.graphemes(true).count()
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Bluesky shows a link only where a facet marks it, by its place in UTF-8 bytes.
    pub(super) fn facets(&self) -> Vec<Value> {
        let facet = |link: Link| {
            json!({
                "index": { "byteStart": link.start(), "byteEnd": link.end() },
                "features": [{ "$type": "app.bsky.richtext.facet#link", "uri": link.as_str() }],
            })
        };
        web_links(&self.text).map(facet).collect()
    }
}

/// The web addresses in a text, without the punctuation around them.
pub fn links(text: &str) -> impl Iterator<Item = &str> {
    web_links(text).map(|link| link.as_str())
}

fn web_links(text: &str) -> impl Iterator<Item = Link<'_>> {
    let is_web =
        |link: &Link| link.as_str().get(..4).is_some_and(|s| s.eq_ignore_ascii_case("http"));
    LinkFinder::new().kinds(&[LinkKind::Url]).links(text).filter(is_web)
}
